/* Replays a process tree without MPI: this process checks every rank, and then forks one for each. */
#pragma once

#include "replay/replay_state.h"

/* Replays the tree and prints the summary. Returns false if a process failed; the reason has then been printed. */
bool process_tree_replay(struct replay *replay);
