/* Prints where a job's time went, and its efficiencies. */
#pragma once

#include "analyze/times/time_profile.h"

#include <jansson.h>

void breakdown_print(FILE *out, const struct time_profile *profile);
/* Returns what a reader of the breakdown must know, as sentences, or "". */
const char *breakdown_remarks(const struct time_profile *profile);
/* Returns an object with the keys that docs/waiting.md lists for all commands. */
json_t *breakdown_json(const struct time_profile *profile);
/* Returns the least or the greatest time of one kind among the admitted ranks. */
const struct rank_times *breakdown_extreme(const struct time_profile *profile, enum spent kind, bool is_greatest);

/* Spreads a rank's waiting over the buckets of the trace's timeline, in proportion to its time in calls there. */
void breakdown_waiting_over_time(const struct time_profile *profile, const struct rank_times *rank,
                                 double seconds[TIMING_BUCKETS]);

/* Whether a rank's time differs enough from the mean to name the rank. */
static inline bool breakdown_stands_out(const struct time_profile *profile, const struct rank_times *rank,
                                        enum spent kind)
{
    return rank->spent[kind] > profile->mean[kind] + 0.01 * profile->seconds;
}

static inline bool breakdown_shows(const struct time_profile *profile, enum spent kind)
{
    if (kind == SPENT_UNRECORDED)
        return profile->mean[kind] > 0 && !profile->analysis->info->is_process_tree;
    return kind == SPENT_COMPUTING || kind == SPENT_IO || profile->mean[kind] > 0 || profile->survey->has_mpi;
}
