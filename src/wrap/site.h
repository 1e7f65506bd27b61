/* Where a call comes from: the module of its caller, and its short stack as modules and offsets. */
#ifndef RONDO_WRAP_SITE_H
#define RONDO_WRAP_SITE_H

#include "compress/stream.h"

enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_MPI,       /* does the job's I/O beneath MPI-IO calls, and its own elsewhere */
    ORIGIN_TRANSPORT, /* never does the job's I/O */
};

enum { ORIGIN_CACHE = 256, SITE_CACHE = 4096 };

struct site_cache {
    struct {
        const void *caller;
        enum origin origin;
    } origins[ORIGIN_CACHE];
    struct {
        const void *caller;
        uintptr_t frame;
        ref site;
    } sites[SITE_CACHE];
};

enum origin site_find_origin(const void *caller);

static inline enum origin site_origin(struct site_cache *cache, const void *caller)
{
    size_t at = (uintptr_t)caller * 0x9e3779b97f4a7c15U >> 56;
    _Static_assert(ORIGIN_CACHE == 1 << 8, "the index has eight bits");
    if (UNLIKELY(cache->origins[at].caller != caller)) {
        cache->origins[at].origin = site_find_origin(caller);
        cache->origins[at].caller = caller;
    }
    return cache->origins[at].origin;
}

/* The first unwinding allocates, so it is done at start-up. */
void site_load_unwinder(void);
/* Unwinds only the first time that it sees this caller at this stack address. Zero if the stream is full. */
ref site_of(struct site_cache *cache, struct stream *stream, const void *caller, uintptr_t frame);

#endif
