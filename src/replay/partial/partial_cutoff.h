/* Finds each thread's *cutoff*: how many of its calls in a partial trace can be replayed. A recorded call may depend on
 * a call that never returned on another rank. The trace lacks that call, so replay would wait for ever.
 *
 * Each rank goes through its calls up to the first that needs more than the others are known to provide. It then
 * provides less itself, so the ranks repeat this until none has to stop earlier. */
#pragma once

#include "replay/prepare/rank_plan.h"

/* Collective. Sets plan->cutoffs and plan->not_reached, if any rank stopped before MPI_Finalize. */
void cutoff_find(struct replay *replay, struct rank_plan *plan);
/* Fails the replay if no safe cutoff can be found for this rank. */
void cutoff_check(struct replay *replay, const struct rank_plan *plan);
