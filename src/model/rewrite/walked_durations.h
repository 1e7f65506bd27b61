/* Gives the durations of the calls that a round_walk.h visits. A single call gets the estimate for its size and its
 * file, and the calls of weighted rounds share the rest of their token's time. Times are in nanoseconds.
 *
 * As with original_gaps.h, a first walk passes each visit to durations_weigh(), and a second calls durations_take(). */
#pragma once

#include "model/rewrite/rewrite_state.h"

struct walked_durations {
    /* Of the calls that are left out, and of those that are kept: what single calls leave for weighted rounds. */
    double time[2], calls[2];
    double mean_bytes;                /* of a call that is kept */
    struct single_durations *singles; /* NULL if all calls take equally long */
    uint64_t next[2];                 /* the number of the next call, in each walk */
};

struct walked_durations walked_durations_of(struct view *view, const struct class_symbols *symbols, size_t token);
void durations_weigh(struct walked_durations *durations, bool is_kept, uint64_t calls);
/* Returns the time of all the calls. */
double durations_take(struct walked_durations *durations, bool is_kept, uint64_t calls);
