/* What a call does to its file as far as the order goes, and the keys by which files are known there. */
#pragma once

#include "wrap/process/stream_order.h"

/* The one that its kinds set, or else that of its role. */
enum effect effect_meant(const struct call *call);
/* The same for a call that has returned, and may have failed. */
enum effect effect_of(const struct call *call);

enum { PATH_KEYS = 24 };

/* The directories above a path, outermost first, and then the path itself. Of a deep one the middle is left out. */
struct path_keys {
    size_t count;
    uint64_t keys[PATH_KEYS];
};

/* Resolves "." and ".." by name, as replay does. No key is 0. */
void path_find_keys(const char *path, struct path_keys *keys);

/* A hash of the last part of a path that may be a bad pointer. */
uint64_t path_hash_name(const char *path);
