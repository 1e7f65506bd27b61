/* Gets the directory ready, in steps that all ranks take together. Nothing is changed until every rank has checked. */
#ifndef RONDO_REPLAY_PREPARE_H
#define RONDO_REPLAY_PREPARE_H

#include "replay/replay.h"

/* Resolves the directory, which rank 0 has made. */
void prepare_root(struct replay *replay);
/* Notes the paths that this rank creates, and fails if it would follow a link or change a file that exists. */
void prepare_survey(struct replay *replay);
/* Collective: tells every rank what the others create. */
void prepare_share(struct replay *replay);
/* Makes the directories that the job found, and writes data where it read files that it did not create. */
void prepare_inputs(struct replay *replay);

#endif
