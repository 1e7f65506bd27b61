/* Runs the plugins of --plugin beside a replay, and brings their results to one process. Without any, these do nothing.
 */
#pragma once

#include "replay/replay.h"

/* In each MPI rank, or before a tree's processes start. */
void onlookers_load(struct replay *replay);
void onlookers_begin_rank(struct replay *replay);
/* NULL without plugins. */
struct events *onlookers_of_thread(struct replay *replay);
/* For each of a thread's calls, under the process's lock. */
void onlookers_tell(struct replay *replay, struct events *thread, double seconds);
void onlookers_end_rank(struct replay *replay);
/* In each MPI rank, or after a tree's processes have ended. */
void onlookers_end(struct replay *replay);
