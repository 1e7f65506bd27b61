/* Creates what the job found when it started: directories, and data wherever it read a file that it had not written. */
#pragma once

#include "replay/replay_state.h"

/* Covers the ranks from `first` to before `end`. Other processes may be creating the same files at the same time. */
void inputs_make(struct replay *replay, int first, int end);
