/* Finds the loops in which the job only waited, by polling until something came. Replay does not repeat all of their
 * polls, but waits for the same outcome. Polls that lie between pieces of work are no such loop: their number follows
 * the work. */
#pragma once

#include "replay/replay_state.h"

/* By token, whether replay->rank polls there only to wait. NULL if it does nowhere. */
const bool *polling_find_waits(struct replay *replay);
