/* Reissues one rank's calls of depth 0, with the computation between them as delays. */
#ifndef RONDO_REPLAY_ENGINE_H
#define RONDO_REPLAY_ENGINE_H

#include "replay/replay.h"

/* Fails if this rank has a call that this build cannot reissue. */
void engine_check(struct replay *replay);
void engine_run(struct replay *replay);
/* The job's time from the end of MPI_Init, as this rank saw it. */
double engine_original_seconds(struct replay *replay);

#endif
