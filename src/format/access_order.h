/* The rules that say when one stream's access to a file must follow another stream's, and so gets an edge to it. The
 * tracer and the import of strace's logs both apply them. docs/format.md defines edges.
 *
 * For each file, a user of these rules remembers the last call that changed the file, and an *access record* for each
 * stream: its last use, its last write, its last size query, and a range that covers all the bytes that it wrote. Every
 * access follows the last change. If access_may_conflict(), it also follows what access_follows() picks from each
 * record. The two users keep the records differently: the tracer's table is lock-free and has a fixed size, whereas the
 * import's grows. */
#pragma once

#include "base/bytes.h"

/* What a call does to its file. Only the tracer uses the first two and the last three. */
enum __attribute__((packed)) effect {
    EFFECT_BY_ROLE, /* not known yet; the function's role decides */
    EFFECT_NONE,
    EFFECT_USE, /* only needs the file to exist */
    EFFECT_READ,
    EFFECT_QUERY_SIZE, /* sees where the file ends, or a directory's entries, so later writes matter too */
    EFFECT_WRITE,
    EFFECT_CHANGE, /* creates, removes or resizes the file */
    EFFECT_FLUSH,  /* completes writes that were buffered or in progress */
    EFFECT_LOCK,
    EFFECT_MESSAGE, /* an MPI call that may run at the same time as another thread's */
};

/* An effect on the bytes from `low` up to, but not including, `high`. */
struct access {
    enum effect effect;
    int64_t low, high;
};

static inline struct access access_to_whole(enum effect effect)
{
    return (struct access){effect, 0, INT64_MAX};
}

/* A negative offset means that the position is unknown, so the access may touch any byte. */
static inline struct access access_to_range(enum effect effect, int64_t offset, int64_t bytes)
{
    return offset < 0 || effect == EFFECT_QUERY_SIZE ? access_to_whole(effect)
                                                     : (struct access){effect, offset, wrapping_add(offset, bytes)};
}

/* An access to a path also uses each directory above it, and a change to the path writes to its parent. */
static inline struct access access_to_directory(enum effect on_path, bool is_parent)
{
    return access_to_whole(on_path == EFFECT_CHANGE && is_parent ? EFFECT_WRITE : EFFECT_USE);
}

/* Returns whether the other streams' records need to be looked at. `has_new_queries` says whether any stream has
 * queried the size since this stream last looked. */
static inline bool access_may_conflict(enum effect effect, bool has_writers, bool has_new_queries)
{
    return effect == EFFECT_READ || effect == EFFECT_QUERY_SIZE ? has_writers
           : effect == EFFECT_WRITE || effect == EFFECT_MESSAGE ? has_new_queries
                                                                : effect == EFFECT_CHANGE;
}

enum earlier_access { LAST_USE, LAST_WRITE, LAST_QUERY, EARLIER_ACCESSES };

/* Returns whether the access must follow a call of a stream whose writes lie between `low` and `high`, and sets `which`
 * to that call. Two writes never conflict, since replay does not reproduce a file's contents. */
static inline bool access_follows(struct access access, int64_t low, int64_t high, enum earlier_access *which)
{
    *which = access.effect == EFFECT_CHANGE ? LAST_USE : access.effect == EFFECT_WRITE ? LAST_QUERY : LAST_WRITE;
    return *which != LAST_WRITE || (low < access.high && access.low < high);
}
