/* The "pace": the computation between calls, in the form that replay uses. Times are in nanoseconds.
 *
 * A gap is the time before a call of depth 0, less the tracer's own time. Long gaps are few and decide the run time, so
 * they are kept in order, in a "track" for each pair of a token and the token before it. Brief gaps are many, so only
 * their sum over each "phase" of the stream is kept. Streams with similar gaps share their tracks and phases, a
 * "pacing". */
#pragma once

#include "base/bytes.h"

enum { GAP_PREDECESSORS = 4, GAP_LEVEL_BITS = 4, PACE_MOST_PHASES = 256 };

struct gap_track {
    uint32_t token;
    uint32_t previous; /* 1 + the token before it, or 0 for any but those in `apart` */
    uint32_t apart_count, apart[GAP_PREDECESSORS];
    uint64_t block;      /* gaps that share a level */
    struct slice levels; /* a series of log_scale.h codes; a long gap is its level's value times the unit */
    double unit;
    double brief;  /* the sum of the brief gaps, divided by the number of all gaps */
    double jitter; /* the mean difference between two long gaps of one level, as a share of either */
    /* Only for merging, as means over streams: the number of all gaps, the sum of the long gaps, and the sum of the
     * levels' distances from their mean. */
    double calls, total, deviation;
};

/* Some consecutive calls of depth 0, and the brief gaps before them. */
struct phase {
    double calls, gaps;
};

struct pacing {
    uint64_t streams;
    double longest_brief; /* 0 if there are no tracks, and the phases hold every gap */
    double overhead;      /* the tracer's mean time between two calls, which exact times include */
    size_t phase_count, track_count;
    struct phase *phases;     /* summed over its streams */
    struct gap_track *tracks; /* by token and previous */
    /* Only for merging: the time of one stream, which errors are measured against, and the most calls of any. */
    double reference, most_calls;
};

struct pace {
    size_t count;
    struct pacing *pacings;
    struct slice membership; /* a series with the pacing of each stream */
};

int gap_track_compare(const void *left, const void *right);
/* Replaces every gap of the track with the mean gap. */
void gap_track_flatten(struct gap_track *track);

void pace_write(const struct pace *pace, bool final, struct buffer *out);
/* Fails the arena unless all tokens are below `entities`. */
struct pace pace_read(struct input *input, size_t entities);

/* Appends the right streams, whose entity e is now `renumbered[e]`, and consumes both sides. Similar pacings are
 * joined, and less similar ones too if the result exceeds `budget` bytes. With a budget of 0, none are joined. */
struct pace pace_merge(struct arena *arena, struct pace *left, struct pace *right, const uint32_t *renumbered,
                       size_t budget);
