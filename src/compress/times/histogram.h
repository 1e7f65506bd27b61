/* Adaptive histograms of times: a few bins, each with a count and an exact sum, placed where the times are.
 *
 * A "tally" is the form that the recorder fills call by call, in ticks. A histogram is the form that is merged, stored
 * and sampled. An "octave" is the times from one power of two to the next. */
#pragma once

#include "base/bytes.h"

enum {
    HISTOGRAM_BINS = 8,
    BRIEF_TICKS = 255, /* times up to this are mostly the clock's own jitter, and count as one octave */
};

/* A zeroed tally is empty. */
struct tally {
    uint64_t not_min, max; /* the minimum is complemented, so that zero means "none yet" */
    struct tally_bin {
        uint64_t count, sum;
    } bins[HISTOGRAM_BINS];
    uint8_t bin_of_octave[64]; /* 1 + the bin, or 0 until a time falls there */
};

/* Gives an octave a bin, by joining the two most alike if none is free. Returns 1 + the bin. */
unsigned tally_open_bin(struct tally *tally, unsigned octave);

/* Returns log2 by way of a floating-point exponent, since AMD's processors count leading zeros in microcode. */
ALWAYS_INLINE size_t octave_of(uint64_t ticks)
{
    double number = (double)(int64_t)((ticks | BRIEF_TICKS) & INT64_MAX);
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits >> 52) - 1023;
}

/* Returns whether that opened a bin, which may have changed the others. */
ALWAYS_INLINE bool tally_add(struct tally *tally, uint64_t ticks)
{
    size_t octave = octave_of(ticks), bin = tally->bin_of_octave[octave];
    bool opens = bin == 0;
    if (UNLIKELY(opens))
        bin = tally_open_bin(tally, (unsigned)octave);
    tally->bins[bin - 1].count++;
    tally->bins[bin - 1].sum += ticks;
    if (UNLIKELY(ticks > tally->max))
        tally->max = ticks;
    if (UNLIKELY(~ticks > tally->not_min))
        tally->not_min = ~ticks;
    return opens;
}

static inline struct tally_bin tally_total(const struct tally *tally)
{
    struct tally_bin total = {0, 0};
#pragma GCC unroll 8
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        total = (struct tally_bin){total.count + tally->bins[i].count, total.sum + tally->bins[i].sum};
    return total;
}

/* A range of times that all go into one bin, and are no new minimum or maximum. A zeroed window holds none. */
struct tally_window {
    uint64_t low, width;
    struct tally_bin *bin;
};

/* Returns the window, up to `most`, around a time that was just added. It is valid until a bin is opened. */
struct tally_window tally_window_around(struct tally *tally, uint64_t ticks, uint64_t most);

ALWAYS_INLINE bool window_holds(const struct tally_window *window, uint64_t ticks)
{
    return ticks - window->low < window->width;
}

ALWAYS_INLINE void window_add(const struct tally_window *window, uint64_t ticks)
{
    window->bin->count++;
    window->bin->sum += ticks;
}

struct bin {
    double count, sum;
};

/* In nanoseconds. Bins are in order of their means, and at most HISTOGRAM_BINS. A copy shares the original's bins. */
struct histogram {
    double min, max;
    size_t bin_count;
    struct bin *bins;
};

/* The histogram gets a single bin unless it holds at least `notable` nanoseconds. */
struct histogram histogram_of_tally(struct arena *arena, const struct tally *tally, double nanoseconds_per_tick,
                                    double notable);
void histogram_merge(struct arena *arena, struct histogram *into, const struct histogram *from);
/* Joins the most alike bins until at most `bins` are left. Count, sum, minimum and maximum stay as they are. */
void histogram_shrink(struct histogram *histogram, size_t bins);

static inline struct bin histogram_total(const struct histogram *histogram)
{
    struct bin total = {0, 0};
    for (size_t i = 0; i < histogram->bin_count; i++)
        total = (struct bin){total.count + histogram->bins[i].count, total.sum + histogram->bins[i].sum};
    return total;
}

/* A histogram prepared for sampling: its minimum and maximum once each, and the mean of the rest of each bin. */
struct distribution {
    size_t count;
    struct {
        double up_to, time;
    } outcomes[HISTOGRAM_BINS + 2];
};

struct distribution distribution_of(const struct histogram *histogram);

/* Returns the time at a quantile. `fraction` is at least 0 and below 1. */
static inline double distribution_draw(const struct distribution *distribution, double fraction)
{
    size_t at = 0;
    while (at + 1 < distribution->count && fraction >= distribution->outcomes[at].up_to)
        at++;
    return distribution->outcomes[at].time;
}

/* Writes a non-negative number, rounded to `bits` significant bits, as mantissa << 6 | exponent. */
void write_rounded(struct buffer *out, double value, unsigned bits);
double read_rounded(struct input *input);
void histogram_write(const struct histogram *histogram, unsigned bits, struct buffer *out);
struct histogram histogram_read(struct input *input);
