/* Which paths and programs are recorded. */
#ifndef RONDO_WRAP_FILTERS_H
#define RONDO_WRAP_FILTERS_H

#include "format/layers.h"

/* Allocates. Until it has run, only the system's paths are excluded. */
void filters_compile(void);
/* Whether a layer's calls on this absolute path are recorded. */
bool settings_include(const char *path, enum layer layer);
/* Whether this is an MPI launcher or the rondo command. */
bool filters_program_is_tool(void);
/* Whether RONDO_APP_EXCLUDE names it. Allocates. */
bool filters_program_is_excluded(void);

#endif
