/* Ends the replay of a partial trace, in which some messages have no receive and some receives no message. */
#pragma once

#include "replay/replay_state.h"

/* Collective. Receives any message until all ranks have stopped, since its sender may be waiting. Then cancels or
 * completes the requests that are left. */
void unmatched_drain(struct replay *replay);
