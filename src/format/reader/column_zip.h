/* Groups a token's calls by their values in some key columns, and sums the bytes of each group. It reads the columns
 * side by side, and takes many calls at once wherever all are periodic. So its time follows the stored size of the
 * columns, and not the number of calls. */
#pragma once

#include "compress/series.h"
#include "format/descriptor.h"

struct zip_column {
    struct series series;
    uint64_t width; /* values for each call */
    uint64_t index; /* of `value` */
    int64_t value;
};

/* A call moved amount * unit - shortfall bytes. The columns after those three are the keys. */
enum { ZIP_AMOUNT, ZIP_UNIT, ZIP_SHORTFALL, ZIP_KEYS };

struct zip {
    size_t count;
    struct zip_column columns[ZIP_KEYS + DESCRIPTOR_MOST_COLUMNS];
    bool splits_sizes; /* calls whose sizes keep changing are taken in parts, of about one size each */
    /* Takes some calls whose keys all equal those of call number `first`. */
    void (*take)(struct zip *zip, uint64_t first, uint64_t calls, uint64_t bytes);
};

struct zip_column zip_column_of(struct series series, uint64_t width);
/* Returns a value of the column. It is quickest for consecutive indexes. */
int64_t zip_column_at(struct zip_column *zip_column, uint64_t index);

/* Returns the bytes that one call moved. */
uint64_t zip_bytes_of(struct zip *zip, uint64_t call);
/* Passes each of the first `calls` calls to the `take` function exactly once. */
void zip_follow(struct zip *zip, uint64_t calls);
