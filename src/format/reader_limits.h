/* The limits that protect a reader from an untrusted trace. docs/format.md lists them. There is no limit on the number
 * of calls, since a small file may hold any number. */
#pragma once

#include "base/arena.h"

enum {
    MOST_RANKS = 1 << 24,
    MOST_STREAMS = 1 << 26,
    MOST_STREAMS_OF_RANK = 1 << 20,
    MOST_STREAMS_OF_TAIL = 1 << 16,
    MOST_ITEMS = 1 << 26,
    MOST_HANDLE_SLOTS = 1 << 22, /* for one rank's requests, and for its communicators, windows and MPI files */
    MOST_FRAMES = 64,
    LONGEST_TEXT = 16384, /* of the job, a descriptor, a module or a name pattern */
};

enum memory_use {
    MEMORY_FOR_SECTIONS, /* decompressed, all together */
    MEMORY_FOR_TRACE,    /* the sections and their parsed form */
    MEMORY_FOR_STREAM,   /* reading one stream */
    MEMORY_FOR_INDEX,    /* what lasts from one stream to the next */
    MEMORY_FOR_LISTING,
};

/* Returns the limit for an arena, given the file's size. It is 0, for no limit, if the user has set RONDO_TRUST=1. */
size_t memory_limit(enum memory_use memory_use, uint64_t file_size);
/* Fails the arena if `count` is above `most`. `what` names the items in the message. */
void limit_check(struct arena *arena, uint64_t count, uint64_t most, const char *what);
