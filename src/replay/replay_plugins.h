/* Runs the plugins of --plugin beside a replay, and brings their results to one process. Without any, these do nothing.
 */
#pragma once

#include "replay/replay_state.h"

/* In each MPI rank, or before a tree's processes start. */
void replay_plugins_load(struct replay *replay);
void replay_plugins_begin_rank(struct replay *replay);
/* NULL without plugins. */
struct events *replay_plugins_of_thread(struct replay *replay);
/* For each of a thread's calls, under the process's lock. */
void replay_plugins_report_call(struct replay *replay, struct events *thread, double seconds);
void replay_plugins_end_rank(struct replay *replay);
/* In each MPI rank, or after a tree's processes have ended. */
void replay_plugins_end(struct replay *replay);
