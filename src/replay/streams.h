/* The replay's own stdio streams for the trace's slots. */
#ifndef RONDO_REPLAY_STREAMS_H
#define RONDO_REPLAY_STREAMS_H

#include "replay/replay.h"

/* When a rank's replay ends: does what exit() did to the streams that the job left open. */
void replay_flush_streams(struct replay *replay);

#endif
