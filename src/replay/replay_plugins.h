/* Runs the plugins of --plugin during a replay, and merges their results in one process. Without plugins, these
 * functions do nothing. */
#pragma once

#include "replay/replay_state.h"

/* Call this in each MPI rank, or once before a tree's processes start. */
void replay_plugins_load(struct replay *replay);
void replay_plugins_begin_rank(struct replay *replay);
/* Returns the plugins' view of replay->thread, or NULL without plugins. */
struct events *replay_plugins_of_thread(struct replay *replay);
/* Call this after each of a thread's calls, with the process's lock held. */
void replay_plugins_report_call(struct replay *replay, struct events *thread, double seconds);
void replay_plugins_end_rank(struct replay *replay);
/* Call this in each MPI rank, or once after a tree's processes have ended. */
void replay_plugins_end(struct replay *replay);
