#include "compress/times/timeline.h"

#include "base/bytes.h"

static void widen(struct timeline *timeline)
{
    for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
        for (size_t m = 0; m < MEASURES; m++)
            timeline->buckets[i][m] =
                2 * i < TIMELINE_BUCKETS ? timeline->buckets[2 * i][m] + timeline->buckets[2 * i + 1][m] : 0;
    timeline->doublings++;
}

static void divide_among_buckets(struct timeline *timeline, enum measure measure, uint64_t start, uint64_t end)
{
    unsigned shift = timeline_shift(timeline);
    while (start < end) {
        uint64_t stop = smaller(end - 1, start | (((uint64_t)1 << shift) - 1)) + 1;
        timeline->buckets[start >> shift][measure] += stop - start;
        start = stop;
    }
}

uint64_t *timeline_spread(struct timeline *timeline, enum measure measure, uint64_t idle, uint64_t start, uint64_t end)
{
    while (end >> timeline_shift(timeline) >= TIMELINE_BUCKETS)
        widen(timeline);
    divide_among_buckets(timeline, TIME_COMPUTING, idle, start);
    divide_among_buckets(timeline, measure, start, end);
    uint64_t index = end >> timeline_shift(timeline);
    timeline->until = (index + 1) << timeline_shift(timeline);
    return timeline->latest = timeline->buckets[index];
}
