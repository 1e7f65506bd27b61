/* The long gaps before one token, after one other, in order. A recorder keeps them as a column of levels, where turns
 * and periods fold. An export keeps as much of that as is worth its bytes, and the rest as jitter. See replay_pacing.h.
 */
#pragma once

#include "compress/column.h"
#include "compress/times/replay_pacing.h"

/* Times are ticks. A zeroed one is empty. */
struct long_gaps {
    struct column levels; /* one for each gap up to the last long one; 0 for a brief one */
    uint64_t calls, total;
    uint64_t changes;              /* of level */
    uint64_t blur;                 /* the sum of the differences between successive errors of rounding */
    int64_t level, error;          /* of the last one */
    uint64_t held_count, held_sum; /* of those that have had that level */
};

/* Adds the gap with this index among all of its pair of tokens, and any brief ones before it. */
void long_gaps_add(struct arena *arena, struct long_gaps *gaps, uint64_t index, uint64_t ticks);

/* What accuracy is worth in one stream. */
struct gap_terms {
    double nanoseconds_per_tick;
    double reference; /* see struct pacing */
    double price;     /* bytes for placing a hundredth of that rightly */
};

/* Fills in the track but for its tokens and its brief gaps. `calls` counts all its gaps. */
void long_gaps_export(const struct arena *image, const struct long_gaps *gaps, uint64_t calls, struct gap_terms terms,
                      struct arena *out, struct gap_track *track);
