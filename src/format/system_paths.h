/* Recognises the system's files and MPI's own files, as opposed to a job's. docs/settings.md lists their paths. */
#pragma once

#include <stdbool.h>

bool is_system_path(const char *path);
