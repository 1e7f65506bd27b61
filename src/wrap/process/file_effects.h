/* Works out a call's effect on its file (format/access_order.h), and the keys of paths in file_conflicts.h. */
#pragma once

#include "wrap/process/stream_order.h"

/* Returns the effect that the call's parameters have set, or else the one that its function's role implies. */
enum effect effect_meant(const struct call *call);
/* Returns the effect of a call that has returned. A libc call that failed has only used its file. */
enum effect effect_of(const struct call *call);

enum { PATH_KEYS = 24 };

/* The keys of a path's directories, outermost first, and then of the path itself. A deep path loses its middle. */
struct path_keys {
    size_t count;
    uint64_t keys[PATH_KEYS];
};

/* Resolves "." and ".." by name, as replay does. No key is 0. */
void path_find_keys(const char *path, struct path_keys *keys);

/* Returns a hash of the last component of a path, which may be a bad pointer. */
uint64_t path_hash_name(const char *path);
