/* Finds the loops in which the job only waited, by polling until something arrived. Replay does not repeat all their
 * polls, but waits for the same outcome. A loop with work between its polls does not count: there the number of polls
 * depends on the work. */
#pragma once

#include "replay/replay_state.h"

/* Returns, for each token, whether replay->rank polls there only to wait. Returns NULL if it never does. */
const bool *polling_find_waits(struct replay *replay);
