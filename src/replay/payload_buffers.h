/* Provides the buffers that reissued calls send from and receive into. Buffers are page aligned and reused, and
 * outgoing data is random so that it does not compress. Only the memory that a call names is touched. */
#pragma once

#include "replay/buffer_pool.h"

#include <sys/uio.h>

enum { LARGE_BUFFER = 1 << 20 };

/* The range of bytes, relative to a buffer's address, that a call may touch. It is empty unless high > low. */
struct footprint {
    int64_t low, high;
    int64_t bytes; /* how many bytes in the range the call really uses */
    int64_t count; /* if not 0, the call uses this many items of `datatype`, from the address on */
    MPI_Datatype datatype;
};

struct type_bounds bounds_of(const struct replay *replay, MPI_Datatype datatype);
/* Widens a footprint to cover `count` items that begin `displacement` bytes, or items, from the address. */
struct footprint footprint_add(struct replay *replay, struct footprint footprint, int64_t displacement, bool in_items,
                               int64_t count, MPI_Datatype datatype);

ALWAYS_INLINE struct footprint footprint_of(struct replay *replay, int64_t count, MPI_Datatype datatype)
{
    const struct type_bounds *bounds = &replay->bounds;
    if (count > 0 && UNLIKELY(bounds->bindings != 1 + replay->process->bindings || bounds->datatype != datatype))
        replay->bounds = bounds_of(replay, datatype);
    if (LIKELY(count > 0 && count <= INT_MAX && bounds->is_small))
        return (struct footprint){bounds->low, bounds->high + (count - 1) * bounds->step, count * bounds->bytes, count,
                                  datatype};
    struct footprint footprint = footprint_add(replay, (struct footprint){0}, 0, false, count, datatype);
    footprint.count = count;
    footprint.datatype = datatype;
    return footprint;
}

#define FOOTPRINT_OF_PIECES(counts, displacements, ranks, in_items, datatype)                                      \
    __extension__({                                                                                                \
        struct footprint footprint_ = {0};                                                                         \
        for (int64_t i_ = (counts) == NULL ? 0 : (ranks); i_-- > 0;)                                               \
            footprint_ = footprint_add(replay, footprint_, (displacements)[i_], in_items, (counts)[i_], datatype); \
        footprint_;                                                                                                \
    })
#define FOOTPRINT_V(counts, displacements, ranks, datatype) \
    FOOTPRINT_OF_PIECES(counts, displacements, ranks, true, datatype)
#define FOOTPRINT_W(counts, displacements, ranks, datatypes) \
    FOOTPRINT_OF_PIECES(counts, displacements, ranks, false, (datatypes)[i_])

/* Returns a buffer for the footprint. While replay->uses_pool is set, a receive buffer comes from the pool. */
void *replay_any_buffer(struct replay *replay, enum buffer_use use, struct footprint footprint);

/* Does the same, with a fast path for a small buffer that already exists. */
ALWAYS_INLINE void *replay_buffer(struct replay *replay, enum buffer_use use, struct footprint footprint)
{
    const struct memory_block *block = &replay->buffers[use == BUFFER_SENT ? BUFFER_SENT : BUFFER_RECEIVED];
    size_t ready = use == BUFFER_SENT ? smaller(replay->filled, block->size) : replay->uses_pool ? 0 : block->size;
    return LIKELY(footprint.low == 0 && (uint64_t)footprint.high < smaller(ready + (ready > 0), LARGE_BUFFER))
               ? block->data
               : replay_any_buffer(replay, use, footprint);
}

void *replay_bytes(struct replay *replay, enum buffer_use use, uint64_t size);
/* Checks that an array has an item for each of `needed` ranks, and returns it. A non-blocking collective may read the
 * array until it completes, so that call gets a pooled copy. */
void *replay_pieces(struct replay *replay, void *items, size_t size, int64_t count, int64_t needed);
const struct iovec *replay_iovec(struct replay *replay, enum buffer_use use, const rondo_arg *lengths);
