/* Where a call comes from: the module of its caller, and its short stack as modules and offsets. */
#ifndef RONDO_WRAP_SITE_H
#define RONDO_WRAP_SITE_H

#include "compress/stream.h"

enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_MPI,       /* does the job's I/O beneath MPI-IO calls, and its own elsewhere */
    ORIGIN_TRANSPORT, /* never does the job's I/O */
};

enum { ORIGIN_CACHE = 256, SITE_CACHE = 4096, ROUTE_CACHE = 512, ROUTE_FRAMES = 15 };

enum __attribute__((packed)) owner {
    OWNER_USER,
    OWNER_RUNTIME, /* a language's library or MPI's binding, which makes calls for the user's statements */
    OWNER_SYSTEM,  /* starts and ends programs and threads */
};

struct known_caller {
    const void *caller;
    enum origin origin;
    enum owner owner;
};

/* A way through a runtime's frames. Where the stack holds the same return addresses, the next place has the user's. */
struct route {
    const void *caller;
    uintptr_t frame;
    uint32_t count;                /* of places; zero if no way out was found */
    uint32_t places[ROUTE_FRAMES]; /* as offsets from the frame */
    const void *addresses[ROUTE_FRAMES];
};

struct site_cache {
    struct {
        const void *caller;
        uintptr_t frame;
        ref site;
    } sites[SITE_CACHE];
    struct known_caller origins[ORIGIN_CACHE];
    struct route routes[ROUTE_CACHE];
    uint32_t evictions;
    bool has_routes;
};

struct known_caller site_identify(const void *caller);

static inline enum origin site_find_origin(const void *caller)
{
    return site_identify(caller).origin;
}

static inline const struct known_caller *site_know(struct site_cache *cache, const void *caller)
{
    struct known_caller *known = &cache->origins[(uintptr_t)caller * 0x9e3779b97f4a7c15U >> 56];
    _Static_assert(ORIGIN_CACHE == 1 << 8, "the index has eight bits");
    if (UNLIKELY(known->caller != caller))
        *known = site_identify(caller);
    return known;
}

const void *site_leave_runtime(struct site_cache *cache, const void *caller, uintptr_t frame);

/* The address in the user's code that a call stands for. A runtime makes all its calls from a few addresses, which
 * would give every WRITE statement of a Fortran routine one site. */
static inline const void *site_caller(struct site_cache *cache, const struct known_caller *known, uintptr_t frame)
{
    return UNLIKELY(known->owner == OWNER_RUNTIME) ? site_leave_runtime(cache, known->caller, frame) : known->caller;
}

/* Unwinds only the first time that it sees this caller at this stack address. With a frame of 0, the site is the
 * caller alone. Zero if the stream is full. */
ref site_of(struct site_cache *cache, struct stream *stream, const void *caller, uintptr_t frame);

#endif
