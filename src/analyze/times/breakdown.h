/* Prints where a job's time went, and its efficiencies. */
#pragma once

#include "analyze/times/time_profile.h"

#include <jansson.h>

void breakdown_print(FILE *out, const struct time_profile *profile);
/* Returns an object with the keys "seconds", "estimated", "breakdown" and "efficiency". */
json_t *breakdown_json(const struct time_profile *profile);
/* Returns the least or the greatest time of one kind among the admitted ranks. */
const struct rank_times *breakdown_extreme(const struct time_profile *profile, enum spent kind, bool is_greatest);

/* Only a job with MPI has its parts, and most jobs have no unrecorded time. */
static inline bool breakdown_shows(const struct time_profile *profile, enum spent kind)
{
    return kind == SPENT_COMPUTING || kind == SPENT_IO || profile->mean[kind] > 0 ||
           (profile->survey->has_mpi && kind != SPENT_UNRECORDED);
}
