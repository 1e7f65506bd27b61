/* Runs the generator: reads kinds.def and wrappers.def, and writes the generated sources into a directory. */
#pragma once

#include "gen/parsed_definitions.h"

/* Both print their own errors. `present` is NULL, or a file that lists the functions of the MPI in use. */
bool read_kinds(const char *path, struct table *kinds);
bool generate(const struct table *kinds, const char *wrappers, const char *directory, const char *present);
