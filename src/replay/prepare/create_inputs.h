/* Makes what the job found when it started: directories, and data where it read files that it did not write. */
#pragma once

#include "replay/replay_state.h"

/* For the calls of replay->rank. Other ranks may be making the same files. */
/* For the ranks from `first` to before `end`. */
void inputs_make(struct replay *replay, int first, int end);
