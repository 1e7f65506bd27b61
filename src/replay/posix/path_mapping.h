/* Keeps replay inside its directories. The recorded /a/b/f becomes DIR/a/b/f, or NEW/f under --map /a/b=NEW.
 * A ".." is resolved by name before that, and a symbolic link on the way is an error unless it leads inside too. */
#pragma once

#include "replay/replay_state.h"

#include <sys/stat.h>

enum { MOST_LINKS_FOLLOWED = 40 };

struct mapped_path {
    char *path; /* lasts for this call */
    size_t root, root_length;
    uint64_t hash;
};

/* "/a/b" for "/a//c/../b/", and "" for "/". */
char *path_normalised(struct arena *arena, const char *path);
char *path_joined(struct arena *arena, const char *first, const char *second);
/* Whether it has a "..". */
bool path_goes_up(const char *path);
/* Resolves each root's links, and changes nothing. */
void roots_resolve(struct replay *replay);
void roots_create(struct replay *replay);

/* Only maps the name. */
struct mapped_path path_mapped(struct replay *replay, const char *recorded);
/* The hash that the root of a mapped path has itself. */
uint64_t path_root_hash(struct replay *replay, struct mapped_path mapped);
/* Maps it, checks it for links, and if asked makes the directories above it. */
const char *path_within(struct replay *replay, const char *recorded, bool make_parents);
/* False if nothing is there. Fails on a pipe, a device, or a link that leads to one or outside. It gives a link's own
 * status. */
bool path_status(struct replay *replay, const char *path, struct stat *status);

static inline uint64_t path_flags(const struct replay *replay, uint64_t hash)
{
    return table_get(replay->arena, &replay->process->path_flags, hash);
}

/* Makes an empty file, or a directory if the job uses it as one. */
void path_make(struct replay *replay, struct mapped_path mapped);

/* These also make what the call must have found, if the job did not make it by a traced call. */
const char *replay_path(struct replay *replay, const rondo_arg *arg);
const char *replay_mpi_path(struct replay *replay, const rondo_arg *arg);
/* Before an access check on a mapped path. Modes are not replayed, so a file that the job could execute becomes so now.
 */
void replay_permit(struct replay *replay, const char *path, int permissions);
