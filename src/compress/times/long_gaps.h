/* Records, in order, the long gaps between calls of one pair of tokens. The recorder keeps them as a column of levels
 * (see log_scale.h), in which periodic patterns fold. The export keeps as much detail as is worth its bytes, and stores
 * the rest as jitter. replay_pacing.h describes the result. */
#pragma once

#include "compress/column.h"
#include "compress/times/replay_pacing.h"

/* Times are in ticks. A zeroed struct is empty. */
struct long_gaps {
    struct column levels; /* one for each gap up to the last long one; 0 for a brief one */
    uint64_t calls, total;
    uint64_t changes;              /* how often the level has changed */
    uint64_t rounding_noise;       /* the sum of the differences between successive rounding errors */
    int64_t level, error;          /* of the last long gap */
    uint64_t held_count, held_sum; /* of the latest gaps that kept that level */
};

/* Adds a long gap. `index` numbers it among all gaps of its pair of tokens, and the gaps that it skips were brief. */
void long_gaps_add(struct arena *arena, struct long_gaps *gaps, uint64_t index, uint64_t ticks);

/* How many bytes accuracy is worth in one stream. */
struct gap_tradeoff {
    double nanoseconds_per_tick;
    double reference; /* see struct pacing */
    double price;     /* the bytes that may be spent to place 1% of `reference` correctly */
};

/* Fills in all of the track except its tokens and its brief gaps. `calls` counts both long and brief gaps. */
void long_gaps_export(const struct arena *image, const struct long_gaps *gaps, uint64_t calls,
                      struct gap_tradeoff terms, struct arena *out, struct gap_track *track);
