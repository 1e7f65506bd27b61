/* Handles the symbolic and hard links that the job makes. While replay is prepared, they tell which file a path stood
 * for. During the replay they are made again, and lead only to places inside replay's directories. */
#pragma once

#include "replay/replay_state.h"

/* Notes the links that replay->rank makes. In an MPI job, links_share() then gives every rank all links. */
void links_collect(struct replay *replay);
void links_share(struct replay *replay);
/* Call this before each pass over the job's calls. It resets every link to how it was first made. */
void links_rewind(struct replay *replay);
/* During such a pass, the first resolves a path of the current call, and the second applies the call to the links. */
const char *links_resolve(struct replay *replay, const char *recorded, uint64_t clock);
void links_follow_call(struct replay *replay, uint64_t clock);

/* Returns the target for the symbolic link that the current call makes. */
const char *replay_link_target(struct replay *replay, const char *recorded);
