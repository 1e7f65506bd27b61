/* Records when one stream spent its time and moved its bytes, in a fixed number of time buckets. The buckets double in
 * width as the run goes on. */
#pragma once

#include "base/arena.h"

enum measure {
    /* These are divided among the buckets that they cover. */
    TIME_COMPUTING,
    TIME_COMMUNICATING,
    TIME_IN_IO,
    /* These count in the bucket in which a call ends. */
    IO_CALLS,
    BYTES_READ,
    BYTES_WRITTEN,
    /* These are for replay, which knows how many calls it has made but not the job's time. */
    PACE_CALLS,
    PACE_GAPS, /* the sum of the brief gaps */
    MEASURES
};

enum { TIMELINE_BUCKETS = 256, TIMELINE_FIRST_SHIFT = 18 };

/* Times are ticks since the process started. A zeroed timeline is empty. */
struct timeline {
    uint64_t doublings;
    uint64_t *latest, until; /* the bucket in which the last call ended, and its end; not read from an image */
    uint64_t buckets[TIMELINE_BUCKETS][MEASURES];
};

static inline unsigned timeline_shift(const struct timeline *timeline)
{
    return TIMELINE_FIRST_SHIFT + (unsigned)timeline->doublings;
}

uint64_t *timeline_spread(struct timeline *timeline, enum measure measure, uint64_t idle, uint64_t start, uint64_t end);

/* Adds computation from `idle` to `start`, and a call from there to `end`. Returns the bucket in which it ends. */
ALWAYS_INLINE uint64_t *timeline_add(struct timeline *timeline, enum measure measure, uint64_t idle, uint64_t start,
                                     uint64_t end)
{
    if (UNLIKELY(end >= timeline->until))
        return timeline_spread(timeline, measure, idle, start, end);
    uint64_t *bucket = timeline->latest;
    bucket[TIME_COMPUTING] += start - idle;
    bucket[measure] += end - start;
    return bucket;
}
