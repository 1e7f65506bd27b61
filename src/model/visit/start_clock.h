/* Estimates when each call of a stream began, in a way that lets whole rounds of a loop be skipped.
 *
 * A call begins after the durations and the gaps before it (see stream_gaps.h). Each call of depth 0 has a *weight*,
 * the mean of its brief gaps, and the calls of a phase share the phase's brief gaps by weight. A first walk through the
 * stream therefore finds the weight of each phase. */
#pragma once

#include "model/stream_gaps.h"
#include "model/visit/like_calls.h"
#include "model/visit/round_log.h"

/* All that changes with each call. */
struct clock_state {
    double at[EXACT_DEPTHS + 1]; /* by depth: the second that the thread has reached */
    double durations, weight;    /* sums over the calls of depth 0 */
    uint64_t outer_calls;
    size_t previous; /* 1 + the last token of depth 0 */
};

struct start_clock {
    struct clock_state state;
    bool is_running, is_weighing;
    double tolerance; /* in seconds: the longest time in which rounds may be taken to be equally long */
    double earliest;
    double overhead; /* seconds that are added to each gap */
    size_t phase_count, phase;
    struct stream_phase phases[STREAM_MOST_PHASES];
    /* The weight and the seconds of brief gaps before each phase, and after the last. */
    double weights[STREAM_MOST_PHASES + 1], briefs[STREAM_MOST_PHASES + 1];
    double brief; /* the same seconds, for state.weight */
};

/* Call these two before the first and the second walk through the cursor's stream. `earliest` is the end of the
 * thread's previous stream, or 0. */
void clock_start_weighing(struct start_clock *clock, rondo_cursor *cursor);
void clock_start_timing(struct start_clock *clock, rondo_cursor *cursor, double earliest, bool counts_tracer_time);

/* Passes the gap before a call of depth 0. */
void clock_pass_gap(struct start_clock *clock, struct gaps *gaps, size_t token, struct round_logs *logs);

/* Passes a call, and returns its start. */
ALWAYS_INLINE double clock_pass_call(struct start_clock *clock, int depth, double seconds)
{
    double *at = &clock->state.at[smaller((uint64_t)depth, EXACT_DEPTHS - 1)];
    at[1] = at[0];
    at[0] += seconds;
    clock->state.durations += depth == 0 ? seconds : 0;
    return at[1];
}

/* Passes more rounds like the one that has just ended, which began at `before`, and sets the loop's knots. Unless
 * `takes_all`, it lowers loop->rounds, which includes that round, to stop before one that is longer than the tolerance.
 */
void clock_repeat(struct start_clock *clock, const struct clock_state *before, const struct round_logs *logs,
                  const struct round *round, bool takes_all, struct arena *arena, struct repetition *loop);
