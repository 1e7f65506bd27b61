/* The command line of `rondo replay`. */
#pragma once

#include "replay/replay.h"

/* What must be known before MPI starts. */
struct early_options {
    bool help;
    const char *record, *trace;
};

struct early_options options_peek(int argc, char **argv);
void options_print_help(void);
/* Fails the replay on bad usage. */
void options_parse(struct replay *replay, int argc, char **argv);
