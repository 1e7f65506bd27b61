/* Finds the first call in which two traces differ, rank by rank. It ignores times, call sites, and the length of a run
 * of polls that found nothing. */
#pragma once

#include "model/events/call_filter.h"

/* A path that starts with `old` in one trace equals the path that starts with `new` in the other. */
struct path_map {
    const char *old, *new;
    size_t old_length;
};

struct comparison {
    rondo_cursor *cursors[2];
    int64_t ranks;
    struct filter *filter;
    size_t map_count;
    const struct path_map *maps;
};

struct difference {
    const char *what; /* a parameter's name or another aspect of the call; NULL if the traces are equal */
    int64_t rank;
    uint64_t index;             /* among the rank's calls that the filter admits */
    const rondo_call *calls[2]; /* NULL past the rank's end; valid until the cursors move */
    uint64_t extra_polls[2];    /* the unsuccessful polls that each trace has had beyond the other's so far */
};

/* Also returns when a cursor fails, so the caller must check both cursors. */
struct difference diff_find(const struct comparison *comparison);
