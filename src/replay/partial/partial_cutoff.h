/* Finds how far each thread of a partial trace can be replayed. A recorded call may have been answered by one that was
 * still under way on another rank, and that is not there to answer it again.
 *
 * Each rank walks its calls up to the first that needs more than the others are known to give. That takes away from
 * what it gives in turn, so the ranks go round until none has to stop earlier. */
#pragma once

#include "replay/prepare/rank_plan.h"

/* Collective. Sets plan->horizons and plan->beyond, if any rank stopped before MPI_Finalize. */
void cutoff_find(struct replay *replay, struct rank_plan *plan);
/* Fails for a rank whose horizon cannot be found. */
void cutoff_check(struct replay *replay, const struct rank_plan *plan);
