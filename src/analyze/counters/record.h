/* The counters of one file, dataset or variable in one module: of one rank, or of several together. */
#pragma once

#include "analyze/counters/darshan_modules.h"
#include "base/bytes.h"

enum { SHARED_RANK = -1, CLOCK_COUNT = 4 };

/* The counters that add up time. All but the last are I/O time. */
extern const enum counter CLOCKS[CLOCK_COUNT];

/* Welford's running mean and sum of squared deviations. */
struct spread {
    double mean, squares;
};

struct record {
    const struct module *module;
    const char *name;
    int64_t rank;
    int64_t *values;               /* one for each column, and a spare for the counters that the module lacks */
    uint64_t parts, opening_parts; /* the records that were added up in it, and those of them with an open */
    /* For each of CLOCKS: the part that a total must leave out, since the rank's other threads were in other calls. */
    int64_t overlaps[CLOCK_COUNT];
    int64_t slowest_overlap;  /* their sum for the slowest rank */
    struct spread spreads[2]; /* of their seconds and their bytes */
};

#define COUNTER(record, counter) ((record)->values[(record)->module->column_of[counter]])

/* All zero. */
struct record record_of(struct arena *arena, const struct module *module, const char *name, int64_t rank);
void record_add(struct record *sum, const struct record *part);
uint64_t record_id(const char *name);
int64_t record_bytes(const struct record *record);
/* In reads, writes and metadata calls. */
int64_t record_nanoseconds(const struct record *record);
/* The overlaps of those. */
int64_t record_overlap(const struct record *record);
/* The value of a column that is a time. */
double record_seconds(const struct record *record, size_t column);

void record_write(struct buffer *out, const struct record *record);
/* Into a record of the right module. Its name then lies in the input. */
void record_read(struct input *in, struct record *record);

/* Puts a value of `width` integers among the four at `top` if it is commoner than one of them. */
void offer_common(int64_t *top, size_t width, const int64_t *value, int64_t count);

static inline void add_to(int64_t *sum, int64_t more)
{
    *sum = wrapping_add(*sum, more);
}

static inline void raise_to(int64_t *greatest, int64_t value)
{
    *greatest = value > *greatest ? value : *greatest;
}

/* Zero stands for none. */
static inline void lower_to(int64_t *least, int64_t value)
{
    *least = value != 0 && (*least == 0 || value < *least) ? value : *least;
}
