/* Maps recorded paths into replay's directories, the *roots*, and keeps replay inside them. The recorded /a/b/f becomes
 * DIR/a/b/f, or NEW/f under --map /a/b=NEW. A ".." is resolved by name first. A symbolic link on the way is an error
 * unless it also leads inside a root. */
#pragma once

#include "replay/replay_state.h"

#include <sys/stat.h>

enum { MOST_LINKS_FOLLOWED = 40 };

struct mapped_path {
    char *path; /* lasts for the current call */
    size_t root, root_length;
    uint64_t hash;
};

/* Returns "/a/b" for "/a//c/../b/", and "" for "/". */
char *path_normalised(struct arena *arena, const char *path);
char *path_joined(struct arena *arena, const char *first, const char *second);
/* Returns whether the path has a ".." component. */
bool path_goes_up(const char *path);
/* Sets each root's `real`. It changes nothing on disk. */
void roots_resolve(struct replay *replay);
void roots_create(struct replay *replay);

/* Maps a path, without looking at the file system. */
struct mapped_path path_mapped(struct replay *replay, const char *recorded);
/* Returns the hash of the root directory that holds a mapped path. */
uint64_t path_root_hash(struct replay *replay, struct mapped_path mapped);
/* Maps a path, checks the symbolic links on the way, and with `make_parents` creates the directories above it. */
const char *path_within(struct replay *replay, const char *recorded, bool make_parents);
/* Like lstat(), and returns whether the path exists. Fails the replay on a pipe or a device, or a symbolic link that
 * leads to one or out of the roots. */
bool path_status(struct replay *replay, const char *path, struct stat *status);

static inline uint64_t path_flags(const struct replay *replay, uint64_t hash)
{
    return table_get(replay->arena, &replay->process->path_flags, hash);
}

/* Makes an empty file, or a directory if the job uses it as one. */
void path_make(struct replay *replay, struct mapped_path mapped);

/* These two map a path argument. They also create the file if the call found it and no traced call made it. */
const char *replay_path(struct replay *replay, const rondo_arg *arg);
const char *replay_mpi_path(struct replay *replay, const rondo_arg *arg);
/* Call this before access(). Modes are not replayed, so it makes the file executable if the job found it so. */
void replay_permit(struct replay *replay, const char *path, int permissions);
