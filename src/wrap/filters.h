/* Which paths and programs are recorded. */
#ifndef RONDO_WRAP_FILTERS_H
#define RONDO_WRAP_FILTERS_H

#include "format/layers.h"

void filters_compile(void);
/* Whether a layer's calls on this absolute path are recorded. */
bool settings_include(const char *path, enum layer layer);
/* Whether this is the name of an MPI launcher or the rondo command. */
bool filters_is_tool(const char *name);
/* Whether RONDO_APP_EXCLUDE names it. */
bool filters_program_is_excluded(void);

#endif
