/* What each stream and each file took, where a group's histograms would give them the mean of others.
 *
 * An own time belongs to one timer of durations, that is to a token and a size class, and perhaps to one file. It gives
 * each stream a value. Streams with like values share a bin, whose value is their weighted mean, so sums over streams
 * stay right. Past a budget, bins are joined where that saves most bytes for the least error, which leaves outliers.
 * The few streams that differ most from the mean in all their timers together get their values back at the end. */
#pragma once

#include "compress/series.h"

enum { SIZE_CLASS_COUNT = 65, OWN_OUTLIERS = 4 };

/* A stream's mean fixes its total. The values of its files only say how they share that. */
enum mean_time_kind {
    OWN_MEAN,        /* nanoseconds for a call, or 0 for the group's mean */
    OWN_FILE_FACTOR, /* a call on the file takes as long as so many on other files */
    OWN_FILE_EXCESS, /* the file's calls together take as long as so many more, plus 1 */
    OWN_KINDS
};

struct mean_time_bin {
    double value;
    /* Only until the final form. A member's weight times its value is nanoseconds. */
    double min, max, weight, heaviest;
    uint64_t streams;
    bool is_coarse; /* the budget has joined members that are far apart */
};

struct mean_time {
    uint32_t token, size_class;
    enum mean_time_kind kind;
    struct slice file; /* see mean_time_file_key() */
    size_t bin_count;
    struct mean_time_bin *bins; /* in order of value */
    struct slice membership;    /* a series over streams: its bin. Empty if there is only one */
    /* Of a mean, until the final form: that of each of the outliers, and its calls. */
    struct own_member {
        double value, weight;
    } outliers[OWN_OUTLIERS];
};

struct mean_times {
    bool are_known; /* a trace of version 1 has none */
    /* These three only until the final form. */
    double job_length;
    size_t outlier_count;
    uint64_t outliers[OWN_OUTLIERS]; /* streams */
    size_t count;
    struct mean_time *items; /* in the order of mean_time_compare() */
};

/* Errors that may always be made: a share of the value, or else a share of the job's length. */
#define OWN_RELATIVE_ERROR 0.025
#define OWN_ABSOLUTE_ERROR 0.0000625

static inline uint32_t size_class_of(uint64_t bytes)
{
    return bytes == 0 ? 0 : 64 - (uint32_t)__builtin_clzll(bytes);
}

/* Writes what tells a row of a name from the stream's other files: its values in the columns that vary. That leaves out
 * the rank in a name such as restart_120.r7, so the files of one step have one key. Takes VARINT_MAX for a column. */
struct slice mean_time_file_key(const struct series *columns, size_t count, int64_t row, uint8_t *room);

int mean_time_compare(const void *left, const void *right);
/* Those of one token. */
const struct mean_time *mean_times_find(const struct mean_times *times, size_t token, size_t *count);

/* Its bytes in the final form, which leaves out a mean that all streams share. */
size_t mean_time_size(const struct mean_time *time);
void mean_times_write(const struct mean_times *times, bool final, struct buffer *out);
/* Tokens are checked to be below `entities`. */
struct mean_times mean_times_read(struct input *input, bool final, size_t entities);

struct mean_time_side {
    struct mean_times *times;
    uint64_t streams;
};

/* Adds the following streams, whose entity e is now `renumbered[e]`. Both sides are used up. Bins of the final form are
 * not joined. */
struct mean_times mean_times_merge(struct arena *arena, struct mean_time_side left, struct mean_time_side right,
                                   const uint32_t *renumbered, bool are_final);
/* A trace whose calls take more bytes can afford more. */
void mean_times_fit_budget(struct arena *arena, struct mean_time_side all, size_t calls_bytes);
/* Before the final form is written: fits the budget, and then takes the outliers out of bins that wrong them. */
void mean_times_finish(struct arena *arena, struct mean_time_side all, size_t calls_bytes);
