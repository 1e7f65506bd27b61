/* The places that hold the system's files and MPI's own, and not a job's. docs/settings.md lists them. */
#ifndef RONDO_FORMAT_SYSTEM_PATHS_H
#define RONDO_FORMAT_SYSTEM_PATHS_H

#include <stdbool.h>

bool is_system_path(const char *path);

#endif
