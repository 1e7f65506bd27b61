/* Ends the replay of a partial trace, in which some messages have no receive and some receives no message. */
#pragma once

#include "replay/replay_state.h"

/* Collective. Takes any message until all ranks have stopped, since its sender may be waiting. Then ends the requests
 * that are left. */
void unmatched_drain(struct replay *replay);
