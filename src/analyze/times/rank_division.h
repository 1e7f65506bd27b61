/* Completes the steps of one rank, so that their times add up to the run. time_profile.c gathers the steps. */
#pragma once

#include "analyze/times/time_profile.h"

/* The steps must have their calls, and with exact times their gaps. Fills all of `rank` that comes after
 * `first_admitted`, except its steps. Moves the analysis's cursor. */
void rank_divide(const struct time_profile *profile, const struct rank_ends *ends, struct own_step *steps, size_t count,
                 struct rank_times *rank);
