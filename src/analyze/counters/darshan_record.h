/* A Darshan record: the counters of one file, dataset or variable in one module, for one rank or for several. */
#pragma once

#include "analyze/counters/darshan_modules.h"
#include "base/bytes.h"
#include "base/hash_table.h"

enum { SHARED_RANK = -1, TIME_COUNTER_COUNT = 4 };

/* The counters that add up time: read, write, metadata and wait. The first three are I/O time. */
extern const enum counter TIME_COUNTERS[TIME_COUNTER_COUNT];

/* Welford's running mean and sum of squared deviations. */
struct variance {
    double mean, squares;
};

struct record {
    const struct module *module;
    const char *name;
    /* A record stands for `copies` like ranks from `rank` to `last_rank`, and for `files` like files of each. Its
     * values are those of one rank and file. Only C_FILE_MISALIGNED, C_MAX_BYTE and the timestamps cover them all. */
    int64_t rank, last_rank;
    uint64_t copies, files;
    int64_t extremes_from[2];      /* in a sum: the first ranks of the records that gave the fastest and the slowest */
    int64_t *values;               /* one for each column, and a spare that absorbs counters that the module lacks */
    uint64_t parts, opening_parts; /* how many records were added to this one, and how many of those had an open */
    /* For each of TIME_COUNTERS: the part that a total must leave out, because other threads were in other calls. */
    int64_t overlaps[TIME_COUNTER_COUNT];
    int64_t slowest_overlap;      /* the sum of those for the slowest rank */
    struct variance variances[2]; /* of the added records' seconds and bytes */
    /* A sum keeps the counts of sizes and strides beyond the four most common, by hash, only if it has an arena.
     * Without one it forgets them, as Darshan's reduction does, and the result can depend on the order of the records.
     */
    struct arena *arena;
    struct table uncommon;
    bool has_uncommon;
    bool has_own_files; /* each of the ranks has other files */
};

#define COUNTER(record, counter) ((record)->values[(record)->module->column_of[counter]])

/* Returns a record whose counters are all zero. */
struct record record_of(struct arena *arena, const struct module *module, const char *name, int64_t rank);
void record_add(struct record *sum, const struct record *part);
uint64_t record_id(const char *name);
int64_t record_bytes(const struct record *record);
/* Returns the time in reads, writes and metadata calls. */
int64_t record_nanoseconds(const struct record *record);
/* Returns the sum of the overlaps of those three. */
int64_t record_overlap(const struct record *record);
/* Returns the value of a time column, in seconds. */
double record_seconds(const struct record *record, size_t column);

void record_write(struct buffer *out, const struct record *record);
/* `record` must have the right module already. Its name then points into the input. */
void record_read(struct input *in, struct record *record);

/* Inserts a value of `width` integers among the four most common at `top`, if its count is high enough. */
void insert_if_common(int64_t *top, size_t width, const int64_t *value, int64_t count);

static inline void add_to(int64_t *sum, int64_t more)
{
    *sum = wrapping_add(*sum, more);
}

static inline void raise_to(int64_t *greatest, int64_t value)
{
    *greatest = value > *greatest ? value : *greatest;
}

/* Keeps the least value, where zero stands for none. */
static inline void lower_to(int64_t *least, int64_t value)
{
    *least = value != 0 && (*least == 0 || value < *least) ? value : *least;
}
