/* Groups a token's calls by their values in some key columns, and sums the bytes of each group. It reads the columns
 * side by side, and takes many calls at once wherever all are periodic. So its time follows the stored size of the
 * columns, and not the number of calls. */
#pragma once

#include "format/reader/stream_view.h"

struct grouper_column {
    struct series series;
    uint64_t width; /* values for each call */
    uint64_t index; /* of `value` */
    int64_t value;
};

/* A call moved amount * unit - shortfall bytes. The columns after those three are the keys. */
enum { GROUPER_AMOUNT, GROUPER_UNIT, GROUPER_SHORTFALL, GROUPER_KEYS };

struct grouper {
    size_t count;
    struct grouper_column columns[GROUPER_KEYS + DESCRIPTOR_MOST_COLUMNS];
    bool splits_sizes; /* calls whose sizes keep changing are taken in parts, of about one size each */
    /* Takes some calls whose keys all equal those of call number `first`. */
    void (*take)(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes);
};

/* Sets up a grouper with the three columns that give a token's bytes, and no keys. */
void grouper_begin(struct grouper *grouper, struct view *view, size_t token);
struct grouper_column grouper_column_of(struct series series, uint64_t width);
/* Returns a value of the column. It is quickest for consecutive indexes. */
int64_t grouper_column_at(struct grouper_column *grouper_column, uint64_t index);

/* Returns the bytes that one call moved. */
uint64_t grouper_bytes_of(struct grouper *grouper, uint64_t call);
/* Passes each of the first `calls` calls to the `take` function exactly once. */
void grouper_run(struct grouper *grouper, uint64_t calls);
