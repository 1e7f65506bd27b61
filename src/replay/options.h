/* Parses the command line of `rondo replay`. */
#pragma once

#include "replay/replay_state.h"

/* Fills in `options`, whose lists are allocated in `arena`. Returns false with the first mistake in `error`. It prints
 * nothing, since it runs before MPI_Init and only one rank should report the mistake. `options->help` is set even if
 * the rest of the command line is wrong. */
bool options_parse(struct options *options, struct arena *arena, int argc, char **argv, rondo_error *error);
void options_print_help(void);
