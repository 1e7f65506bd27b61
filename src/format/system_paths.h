/* The places that hold the system's files and MPI's own, and not a job's. docs/settings.md lists them. */
#pragma once

#include <stdbool.h>

bool is_system_path(const char *path);
