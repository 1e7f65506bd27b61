/* The mean duration of calls for each stream and each file. The histograms of a timing group alone would give all its
 * streams and files the same mean.
 *
 * A mean time belongs to a token and a size class (the bit length of the bytes moved), and perhaps to one file. It
 * gives each stream a value. Streams with similar values share a bin, whose value is their weighted mean, so sums over
 * streams stay right. Over budget, bins are joined where that saves most bytes for the least error, so outliers stay
 * apart. The few streams that differ most from the mean over all their timers get their own values back at the end. */
#pragma once

#include "compress/series.h"
#include "compress/times/histogram.h"

enum { SIZE_CLASS_COUNT = 65, MEAN_OUTLIERS = 4 };

/* A stream's mean fixes its total time. The values of its files say only how the files share that total. */
enum mean_time_kind {
    MEAN_OF_STREAM,   /* nanoseconds for a call, or 0 for the group's mean */
    MEAN_FILE_FACTOR, /* a call on the file takes this many times as long as a call on another file */
    MEAN_FILE_EXCESS, /* 1 + the extra time of all calls on the file, in units of a call on another file */
    MEAN_TIME_KINDS
};

struct mean_time_bin {
    double value;
    /* The rest is only for merging. A member's weight times its value is nanoseconds. */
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
    struct slice membership;    /* a series with the bin of each stream; empty if there is only one bin */
    /* Only for merging, and only for MEAN_OF_STREAM: each outlier stream's mean and its number of calls. */
    struct outlier_mean {
        double value, weight;
    } outliers[MEAN_OUTLIERS];
};

struct mean_times {
    bool are_known; /* false if the timing section ends before the mean times */
    /* These three are only for merging. */
    double job_length;
    size_t outlier_count;
    uint64_t outliers[MEAN_OUTLIERS]; /* streams */
    size_t count;
    struct mean_time *items; /* in the order of mean_time_compare() */
};

/* An error is always allowed if it is within this share of the value, or within this share of the job's length. */
#define MEAN_RELATIVE_ERROR 0.025
#define MEAN_ABSOLUTE_ERROR 0.0000625

static inline uint32_t size_class_of(uint64_t bytes)
{
    return bit_length(bytes);
}

/* Returns the key of a file: its row's values in those columns of the name that vary. That leaves out the rank in a
 * name such as restart_120.r7, so the files of one step share a key. `room` needs VARINT_MAX bytes for each column. */
struct slice mean_time_file_key(const struct series *columns, size_t count, int64_t row, uint8_t *room);

/* Returns the MEAN_OF_STREAM of some streams that made these calls between them, and that count as alike. */
struct mean_time mean_time_shared(struct arena *arena, uint32_t token, uint32_t size_class, struct bin calls,
                                  uint64_t streams);

int mean_time_compare(const void *left, const void *right);
/* Returns the mean times of one token, and their number in `count`. */
const struct mean_time *mean_times_find(const struct mean_times *times, size_t token, size_t *count);

/* Estimates its size in the final form. That is 0 for a mean that all streams share, which is left out. */
size_t mean_time_size(const struct mean_time *time);
void mean_times_write(const struct mean_times *times, bool final, struct buffer *out);
/* Fails the arena unless all tokens are below `entities`. */
struct mean_times mean_times_read(struct input *input, bool final, size_t entities);

struct mean_time_side {
    struct mean_times *times;
    uint64_t streams;
};

/* Appends the right streams, whose tokens have been renumbered. Consumes both sides, and joins no final bins. */
struct mean_times mean_times_merge(struct arena *arena, struct mean_time_side left, struct mean_time_side right,
                                   bool are_final);
/* Joins bins until the mean times fit their budget, which grows with the size of the calls. */
void mean_times_fit_budget(struct arena *arena, struct mean_time_side all, size_t calls_bytes);
/* Call this before writing the final form. It fits the budget, and then gives outliers their own bins if needed. */
void mean_times_finish(struct arena *arena, struct mean_time_side all, size_t calls_bytes);
