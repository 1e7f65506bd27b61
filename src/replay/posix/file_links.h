/* The links that a job makes. Before a replay, they say which file a name stood for. In one, they are made again, and
 * lead only to places inside its directories. */
#pragma once

#include "replay/replay_state.h"

/* Notes the links of replay->rank. In an MPI job, links_share() then gives every rank those of the others. */
void links_collect(struct replay *replay);
void links_share(struct replay *replay);
/* Before each pass through the job's calls: every link is as it was first made. */
void links_rewind(struct replay *replay);
/* In such a pass: the path that the current call reaches by this one, and what the call does to the links. */
const char *links_resolve(struct replay *replay, const char *recorded, uint64_t clock);
void links_follow_call(struct replay *replay, uint64_t clock);

/* What the symbolic link that the current call makes must hold. */
const char *replay_link_target(struct replay *replay, const char *recorded);
