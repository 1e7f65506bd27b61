/* Replays a process tree without MPI: this process checks every rank, and then forks one for each. */
#pragma once

#include "replay/replay_state.h"

/* Prints the summary. False if a process failed, and has said why. */
bool process_tree_replay(struct replay *replay);
