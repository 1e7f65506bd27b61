/* Visits a range of a series run by run. Where the visitor can take all rounds of a repeat together, the time follows
 * the stored size and not the number of values. That is how series over a million ranks are joined and searched. */
#pragma once

#include "compress/series.h"

/* The values from index `from` up to `to`, each raised by `shift`. */
struct series_range {
    uint64_t from, to, shift;
};

struct series_walk {
    const struct series *series;
    /* Takes `count` values, which start at `first` and go up by `delta`. */
    void (*take_run)(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count);
    /* Takes `rounds` rounds, each `drift` above the one before. It passes the first to series_walk_range(), and returns
     * how many rounds it has accounted for, at least 1. */
    uint64_t (*take_rounds)(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds);
};

void series_walk_range(struct series_walk *walk, struct series_range range);

/* Adds `weight` to counts[v] for each value v in the range. Fails the arena unless all are below `limit`. */
void series_count_values(struct arena *arena, const struct series *series, struct series_range range, int64_t weight,
                         uint64_t *counts, size_t limit);
