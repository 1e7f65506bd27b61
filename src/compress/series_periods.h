/* Finds the periods that a series has from some index on. They nest as its repeats do, so a column of 64 offsets that
 * starts again for each file has the period 64 for long, and the period 1 up to the end of the file. */
#pragma once

#include "compress/series.h"

/* Among the next `extent` values, each is `drift` above the one that came `length` values before it. */
struct series_period {
    uint64_t length, extent;
    int64_t drift;
    const struct series_op *op;
    uint64_t index; /* in `op` */
};

/* Sets the longest period from a position on. Returns false if the values there are irregular. */
bool series_period_first(const struct series *series, uint64_t position, struct series_period *period);
/* Replaces a period by the one nested in it. Returns false if there is none. */
bool series_period_next(struct series_period *period);
