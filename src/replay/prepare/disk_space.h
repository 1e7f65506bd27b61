/* How much space a replay needs: the blocks that it writes, and those of the inputs that it must make. */
#pragma once

#include "replay/replay_state.h"

/* At most `touched` bytes of a file between `start` and `end`. */
struct extent {
    uint64_t file, start, end, touched;
    uint32_t root, is_read;
};

/* Exact while they are few. Past that, neighbours are joined and only their sum is kept, so memory stays bounded. */
struct extents {
    struct vector list;
    size_t limit;
};

/* `touched` is filled in. */
void extents_add(struct arena *arena, struct extents *extents, struct extent extent);
void extents_compact(struct arena *arena, struct extents *extents);

struct space {
    uint64_t total; /* were nothing ever removed */
    uint64_t least; /* the files that stay, or the largest that does not */
    uint64_t inputs, files;
    uint64_t available, device;
};

/* One for each root, from the extents and fates of all ranks. */
struct space *space_needed(struct replay *replay, struct extents *extents);
/* Fails if a file system is certainly too small. */
void space_check(struct replay *replay, const struct space *spaces);
