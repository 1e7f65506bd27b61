/* Keeps replay inside its directory. The recorded /a/b/f becomes DIRECTORY/a/b/f. A ".." is resolved by name and
 * stops at the directory, and a symbolic link on the way is an error; replay itself never makes one. */
#ifndef RONDO_REPLAY_PATHS_H
#define RONDO_REPLAY_PATHS_H

#include "replay/replay.h"

/* Only maps the name. The result lasts for this call. */
char *path_mapped(struct replay *replay, const char *recorded);
/* Maps it, checks it for links, and if asked makes the directories above it. */
const char *path_within(struct replay *replay, const char *recorded, bool make_parents);
uint64_t path_hash(const char *mapped);

/* These also make what the call must have found, if the job did not make it by a traced call. */
const char *replay_path(struct replay *replay, const rondo_arg *arg);
const char *replay_mpi_path(struct replay *replay, const rondo_arg *arg);

#endif
