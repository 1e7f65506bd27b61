/* Finds the first call in which two traces differ, rank by rank. Times and call sites do not count, nor does the length
 * of a run of polls that found nothing. */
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
    uint64_t extra_polls[2];    /* so far: empty polls by which a run of them was longer than the other trace's */
};

/* Also stops when a cursor fails, which the caller must check. */
struct difference diff_find(const struct comparison *comparison);
