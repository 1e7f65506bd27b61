/* Compresses a sequence of integers as it arrives, such as the values of one parameter or the trip counts of one loop.
 *
 * Equal differences form runs, which covers constants and strides. Runs go to a cycle (see cycle_folding.h), which
 * finds nested strides and short periods. What does not fold there is packed into chunks, and a second cycle finds
 * periods of any length among the chunks. While the chunks hold only irregular values, the first cycle's search is off.
 * Memory use follows the packed size. A zeroed column is empty. */
#pragma once

#include "base/bytes.h"
#include "base/hash_table.h"
#include "compress/cycle_folding.h"

struct series;

struct chunk {
    uint32_t size, operations;
    uint8_t bytes[];
};

struct history {
    struct cycle runs;   /* pairs of delta and count */
    struct cycle chunks; /* pairs of chunk and count, all earlier than the runs */
    struct table known;  /* chunks by content */
    uint64_t noise;      /* how many chunks in a row have been a single block of irregular values */
};

struct column {
    int64_t last; /* only for prediction; a reader of the image does not use it */
    int64_t delta;
    uint64_t run; /* values so far that differ from their predecessor by `delta` */
    int64_t first;
    ref history;
    uint32_t started; /* while this is 0, `run` includes the first value, as a difference from zero */
};

/* Appends the value if it continues the current run, and returns whether it did. One store changes the image. */
ALWAYS_INLINE bool column_continue(struct column *column, int64_t value)
{
    if (UNLIKELY(wrapping_sub(value, column->last) != column->delta))
        return false;
    column->last = value;
    column->run++;
    return true;
}

static inline bool column_is_empty(const struct column *column)
{
    return !column->started && column->run == 0;
}

/* The next thing to try if column_continue() fails. It appends the value if the run that ends was predicted, or if the
 * search is off. It never allocates. The arena's last transaction must have been committed. */
bool column_follow(struct arena *arena, struct column *column, int64_t value);
/* Appends `count` copies of a value. */
void column_append(struct arena *arena, struct column *column, int64_t value, uint64_t count);
/* Appends the first `count` values of a stored series, without expanding its repeats. The arena must not be logged. */
void column_append_series(struct arena *arena, struct column *column, struct slice series, uint64_t count);
/* The same, but appends map[v] for each value v. Fails the arena unless all values are below `limit`. */
void column_append_mapped(struct arena *arena, struct column *column, struct slice series, uint64_t count,
                          const size_t *map, size_t limit);
/* The same for the values from index `from` up to `to`. */
void column_append_range(struct arena *arena, struct column *column, struct slice series, uint64_t from, uint64_t to,
                         const size_t *map, size_t limit);
/* The same for a series that is parsed already. */
void column_append_parsed(struct arena *arena, struct column *column, const struct series *series, uint64_t from,
                          uint64_t to);

uint64_t column_length(const struct arena *arena, const struct column *column);
/* Returns the period with which the values now repeat, if only the chunks show it. Otherwise returns 0. */
uint64_t column_long_period(const struct arena *arena, const struct column *column);
/* Returns a stored series, allocated in `out`, that starts with the column's values. It reads only logged state. */
struct slice column_series(const struct arena *arena, const struct column *column, struct arena *out);
