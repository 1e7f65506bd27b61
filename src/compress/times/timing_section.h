/* The times of a range of streams, in stored form. All are nanoseconds from the start of the job.
 *
 * Streams whose times are alike form a group and share its histograms and timeline. There are few groups, so the size
 * does not grow with the job, and unlike streams stay apart, so an imbalance is not averaged away. What a stream
 * or a file took is told by its own times. */
#pragma once

#include "compress/times/histogram.h"
#include "compress/times/io_time_extremes.h"
#include "compress/times/mean_times.h"
#include "compress/times/replay_pacing.h"
#include "compress/times/timeline.h"

enum { TIMING_GROUPS = 16, TIMING_BUCKETS = 32, TIMING_SLOW_CALLS = 5 };

enum timer_kind {
    TIMER_GAP,      /* computation before the token; the key is 1 + the token before it, or 0 for any other */
    TIMER_DURATION, /* the key is the bit length of the bytes moved */
    TIMER_SPAN,     /* no bins: the first call's start and the last one's end */
    TIMER_KINDS
};

struct timer {
    uint32_t token; /* an entity of the part */
    enum timer_kind kind;
    uint32_t key;
    struct histogram histogram;
};

struct group {
    uint64_t streams;
    size_t timer_count;
    struct timer *timers;                       /* by token, kind and key */
    double buckets[TIMING_BUCKETS][PACE_CALLS]; /* summed over its streams */
};

struct slow_call {
    uint32_t token;
    uint64_t rank;
    double start, duration;
};

struct timing {
    size_t group_count; /* 0 if times were not recorded */
    struct group *groups;
    struct slice membership; /* a series over streams: its group */
    double bucket_width;
    struct io_extremes io;
    size_t slow_count;
    struct slow_call slow[TIMING_SLOW_CALLS];
    struct pace pace;
    struct mean_times own;
};

/* The narrowest power of two for which the epochs cover a job. */
double timing_bucket_width(double job_nanoseconds);
void timing_sort(struct arena *arena, struct group *group);
/* Adds the streams of another group. Both are sorted. */
void group_add(struct arena *arena, struct group *into, const struct group *from);
/* The timers of one token. */
const struct timer *timing_find(const struct group *group, size_t token, size_t *count);
void timing_note_slow(struct timing *timing, struct slow_call call);

/* Empty bytes are a timing without groups. Tokens are checked to be below `entities`. */
struct timing timing_parse(struct arena *arena, struct slice bytes, size_t entities);
/* A final timing is rounded to about 0.4%. */
void timing_write(const struct timing *timing, bool final, struct buffer *out);

/* Joins the timing of the following streams, whose entity e is now `renumbered[e]`. Both arguments are used up. The
 * pace may take about as many bytes as the calls do. */
struct timing timing_merge(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered,
                           size_t calls_bytes);
/* The same without joining groups, which the final form no longer allows. */
struct timing timing_append(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered);
/* Spends bins, and as a last resort groups, on what takes time, until the final form is within its budget. */
void timing_fit_budget(struct arena *arena, struct timing *timing, size_t calls_bytes);
