/* Writes everything that follows from the table of traced functions. */
#pragma once

#include "gen/call_table.h"

/* Both print their errors. `present` lists the functions that the MPI at hand has, or is NULL. */
bool read_kinds(const char *path, struct table *kinds);
bool generate(const struct table *kinds, const char *wrappers, const char *directory, const char *present);
