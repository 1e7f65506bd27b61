/* Which paths and programs are recorded. */
#pragma once

#include "format/layers.h"

void filters_compile(void);
/* Whether a layer's calls on this absolute path are recorded. */
bool settings_include(const char *path, enum layer layer);
/* Whether this program is an MPI launcher, one of its daemons, or the rondo command. The tracer stays off in those. */
bool filters_is_tool(const char *path);
/* Whether RONDO_APP_EXCLUDE names it. */
bool filters_program_is_excluded(void);
