/* Decides which paths and programs are recorded, from RONDO_INCLUDE, RONDO_EXCLUDE and RONDO_APP_EXCLUDE. */
#pragma once

#include "format/layers.h"

void exclusions_compile(void);
/* Returns whether a layer's calls on this absolute path are recorded. */
bool is_path_recorded(const char *path, enum layer layer);
/* Returns whether a program is an MPI launcher, a launcher's daemon or `rondo`. The tracer stays off in those. */
bool is_launcher_or_rondo(const char *path);
/* Returns whether RONDO_APP_EXCLUDE names the running program. */
bool exclusions_program_is_excluded(void);
