/* Gives the gap before a call of depth 0, as replay_delays.h does on average, but for many calls at once.
 *
 * Use it from two walks over a stream that visit the same calls with the same weights. The first passes each call to
 * gaps_weigh(). Then call gaps_fit(), and the second can call gaps_take(). Times are in nanoseconds. */
#pragma once

#include "format/reader/stream_view.h"

struct track_position {
    const struct gap_track *track;
    struct series_reader levels;
    uint64_t left, taken; /* gaps that still have this length, and gaps so far */
    double length;
    void *attachment; /* for the caller */
};

struct original_gaps {
    struct view *view;
    const struct group *group;
    const struct pacing *pacing;
    struct token_pair **pairs;       /* by token: a list with an item for each token before it */
    struct track_position **readers; /* by track */
    struct phase_fit *phases;
    size_t phase, previous;
    uint64_t calls;
};

/* The gaps before some calls, in sum. */
struct taken_gaps {
    double brief, long_part;
    struct track_position *track; /* or NULL */
};

/* The selected stream has `calls` calls of depth 0. */
struct original_gaps gaps_open(struct view *view, uint64_t calls);
void gaps_weigh(struct original_gaps *gaps, size_t token, uint64_t calls);
void gaps_fit(struct original_gaps *gaps);
struct taken_gaps gaps_take(struct original_gaps *gaps, size_t token, uint64_t calls);
