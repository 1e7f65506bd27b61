/* Keeps the threads of a rank from adding up to more time than has passed.
 *
 * The run is cut in slices. Where the calls of all threads together take longer than a slice lasts, they share its
 * length in proportion. So the shares of a rank's calls add up to the time in which at least one was under way. */
#pragma once

#include "model/events/events.h"

#include <math.h>

/* Calls compete with the others of their layer, or with all outermost I/O calls. */
enum { OVERLAP_ALL_IO = LAYERS, OVERLAP_SETS };

struct overlap;

/* Goes through the calls that the filter admits, in the rank's arena. NULL at once if the rank has one thread. */
struct overlap *overlap_survey(struct analysis *analysis, int64_t rank);
/* A call's share, in seconds. `set` is a layer or OVERLAP_ALL_IO. */
double overlap_share(const struct overlap *overlap, size_t set, double start, double seconds);

/* The most that a rank can have spent on anything. */
static inline double longest_possible(const rondo_info *info)
{
    return info->seconds > 0 && !info->has_late_calls ? info->seconds : INFINITY;
}

/* The time that one rank spent on some of its calls, which come thread by thread. Zeroed at first. */
struct busy_time {
    int thread;
    double of_thread, busiest, shares;
};

static inline void busy_time_add(struct busy_time *time, int thread, double seconds, double share)
{
    time->of_thread = seconds + (thread == time->thread ? time->of_thread : 0);
    time->thread = thread;
    time->busiest = time->of_thread > time->busiest ? time->of_thread : time->busiest;
    time->shares += share;
}

/* Shares fall short where other calls overlap these, and one thread's time does where several make them. */
static inline double busy_seconds(const struct busy_time *time)
{
    return time->busiest > time->shares ? time->busiest : time->shares;
}
