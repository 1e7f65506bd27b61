/* Goes through several columns of a token side by side, and takes calls together wherever all the columns go round.
 * So it tells how many calls had each combination of some values, and what they moved, in time that follows the stored
 * size of the columns. */
#pragma once

#include "compress/series.h"
#include "format/descriptor.h"

struct zip_column {
    struct series series;
    uint64_t width; /* values for each call */
    uint64_t index; /* of `value` */
    int64_t value;
};

/* A call moved amount * unit - shortfall bytes. The strands after those three are keys. */
enum { ZIP_AMOUNT, ZIP_UNIT, ZIP_SHORTFALL, ZIP_KEYS };

struct zip {
    size_t count;
    struct zip_column columns[ZIP_KEYS + SCHEMA_MOST_COLUMNS];
    bool splits_sizes; /* calls whose sizes drift are taken in parts, of about one size each */
    /* Takes some calls whose keys all equal those of call number `first`. */
    void (*take)(struct zip *zip, uint64_t first, uint64_t calls, uint64_t bytes);
};

struct zip_column zip_column_of(struct series series, uint64_t width);
/* Quickest for indexes that follow one another. */
int64_t zip_column_at(struct zip_column *zip_column, uint64_t index);

/* What one call moved. */
uint64_t zip_bytes_of(struct zip *zip, uint64_t call);
/* Hands each of the first `calls` calls to braid->take once. */
void zip_follow(struct zip *zip, uint64_t calls);
