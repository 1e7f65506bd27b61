/* What a reader will take from a trace that it has no reason to trust. docs/format.md lists these. None is on counts:
 * a small file may hold any number of calls. */
#pragma once

#include "base/arena.h"

enum {
    MOST_RANKS = 1 << 24,
    MOST_STREAMS = 1 << 26,
    MOST_STREAMS_OF_RANK = 1 << 20,
    MOST_STREAMS_OF_TAIL = 1 << 16,
    MOST_ITEMS = 1 << 26,
    MOST_FRAMES = 64,
    LONGEST_TEXT = 16384, /* of the job, a descriptor, a module or a name pattern */
};

enum allowance {
    ALLOW_SECTIONS, /* decompressed, all together */
    ALLOW_TRACE,    /* those and what they parse into */
    ALLOW_STREAM,   /* reading one */
    ALLOW_INDEX,    /* what lasts from one stream to the next */
    ALLOW_LISTING,
};

/* The limit for an arena, given the size of the file. It is 0 if the user has set RONDO_TRUST. */
size_t limit_on(enum allowance allowance, uint64_t file_size);
/* Fails the arena if there are more than `most` of something. */
void limit_check(struct arena *arena, uint64_t count, uint64_t most, const char *what);
