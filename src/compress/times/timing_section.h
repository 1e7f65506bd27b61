/* The summarized times of a range of streams, as a trace stores them. Times are nanoseconds from the start of the job.
 *
 * Streams with similar times form a group, and share its timers (histograms) and its timeline. There are few groups, so
 * the size does not grow with the job. Dissimilar streams stay apart, so an imbalance is not averaged away.
 * mean_times.h refines the durations for each stream and file. */
#pragma once

#include "compress/calls_section.h"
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
    uint32_t token; /* an entity of the calls section */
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
    struct slice membership; /* a series with the group of each stream */
    double bucket_width;
    struct io_extremes io;
    size_t slow_count;
    struct slow_call slow[TIMING_SLOW_CALLS];
    struct pace pace;
    struct mean_times means;
    struct slice minor; /* only while the final form is written or read; see minor_timers.h */
};

/* Returns the smallest power of two, in nanoseconds, for which the time buckets cover the job. */
double timing_bucket_width(double job_nanoseconds);
/* Sorts a group's timers, and merges any that have the same token, kind and key. */
void timing_sort(struct arena *arena, struct group *group);
/* Adds the streams of another group, and consumes it. Both are sorted. */
void group_add(struct arena *arena, struct group *into, const struct group *from);
/* Returns 1 + the time in all timers of a group. */
double group_time(const struct group *group);
/* Drops the gap timers of the tokens with the least time in gaps. A token loses all its gap timers or none. The pace
 * and the timeline still count those gaps. */
void group_drop_negligible_gaps(struct group *group);
/* Returns the timers of one token, and their number in `count`. */
const struct timer *timing_find(const struct group *group, size_t token, size_t *count);
void timing_note_slow(struct timing *timing, struct slow_call call);

/* Empty bytes give a timing without groups. Fails the arena unless all tokens are entities of `calls`. */
struct timing timing_parse(struct arena *arena, struct slice bytes, const struct calls_section *calls);
/* A final timing is rounded to about 0.4%. */
void timing_write(const struct timing *timing, bool final, struct buffer *out);

/* Appends the right streams, whose entity e is now `renumbered[e]`, and consumes both sides. The pace may take about as
 * many bytes as the calls do. */
struct timing timing_merge(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered,
                           size_t calls_bytes);
/* The same for timings in the final form, whose groups can no longer be joined. */
struct timing timing_append(struct arena *arena, struct timing *left, struct timing *right, const uint32_t *renumbered);
/* Drops bins from timers with little time, and as a last resort joins groups, until the final form fits its budget.
 * After this the timing can only be written. */
void timing_fit_budget(struct arena *arena, struct timing *timing, const struct calls_section *calls,
                       size_t calls_bytes);
