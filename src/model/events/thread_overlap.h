/* Keeps the I/O times of a rank's threads from adding up to more time than has passed.
 *
 * The run is cut into time slices. Where the calls of all threads together take longer than a slice lasts, each call
 * gets a proportional share of the slice. The shares then add up to the time in which at least one call was running. */
#pragma once

#include "model/events/passes.h"

#include <math.h>

/* A call shares time with the other calls of its layer, or in OVERLAP_ALL_IO with all outermost I/O calls. */
enum { OVERLAP_ALL_IO = LAYERS, OVERLAP_SETS };

struct overlap;

/* Reads the rank's admitted calls, and allocates in its arena. Returns NULL at once if the rank has one thread. */
struct overlap *overlap_scan(struct analysis *analysis, int64_t rank);
/* Returns the share of some calls on one rank, in seconds. `set` is a layer or OVERLAP_ALL_IO. */
double overlap_share(const struct overlap *overlap, size_t set, const struct like_calls *calls);

/* Returns the longest time that a rank can have spent on anything. */
static inline double longest_possible(const rondo_info *info)
{
    return info->seconds > 0 && !info->has_late_calls ? info->seconds : INFINITY;
}

/* Adds up the time that one rank spent in some of its calls. Start with zeros, and add the calls thread by thread. */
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

/* Takes the larger of two lower bounds. The sum of shares is too low where other calls overlap these, and the busiest
 * thread's time is too low where several threads make them. */
static inline double busy_seconds(const struct busy_time *time)
{
    return time->busiest > time->shares ? time->busiest : time->shares;
}
