/* Makes what the job found when it started: directories, and data where it read files that it did not write. */
#ifndef RONDO_REPLAY_INPUTS_H
#define RONDO_REPLAY_INPUTS_H

#include "replay/replay.h"

/* For the calls of replay->rank. Other ranks may be making the same files. */
/* For the ranks from `first` to before `end`. */
void inputs_make(struct replay *replay, int first, int end);

#endif
