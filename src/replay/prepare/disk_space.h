/* Works out the disk space that a replay needs: the blocks that it writes, and those of the inputs that it creates. */
#pragma once

#include "replay/replay_state.h"

/* A range of a file, from `start` to `end`, of which at most `touched` bytes are used. */
struct extent {
    uint64_t file, start, end, touched;
    uint32_t root, is_read;
};

/* The list is exact while it is short. Then neighbours are joined and only their sum is kept, to bound its memory. */
struct extents {
    struct vector list;
    size_t limit;
};

/* Rounds the extent to whole blocks and sets its `touched`. */
void extents_add(struct arena *arena, struct extents *extents, struct extent extent);
void extents_compact(struct arena *arena, struct extents *extents);

struct space {
    uint64_t total; /* if nothing were ever removed */
    uint64_t least; /* the files that stay, or the largest removed file if that is more */
    uint64_t inputs, files;
    uint64_t available, device;
};

/* Returns an entry for each root. The extents and path flags must be those of all ranks. */
struct space *space_needed(struct replay *replay, struct extents *extents);
/* Fails the replay if a file system is certainly too small, unless --force is given. */
void space_check(struct replay *replay, const struct space *spaces);
