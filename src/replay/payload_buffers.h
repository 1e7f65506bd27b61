/* Dummy payloads. Buffers are page aligned and reused, and what is sent or written does not compress.
 * Only the memory that a call names is touched. */
#pragma once

#include "replay/buffer_pool.h"

#include <sys/uio.h>

enum { LARGE_BUFFER = 1 << 20 };

/* The bytes, relative to a buffer's address, that a call may touch. There are none if high is not above low. */
struct footprint {
    int64_t low, high;
    int64_t bytes; /* that it names */
    int64_t count; /* 0 unless those are so many items of one datatype, from the address on */
    MPI_Datatype datatype;
};

struct type_bounds bounds_of(const struct replay *replay, MPI_Datatype datatype);
/* Widens a reach to `count` items that begin `displacement` bytes, or items, from the address. */
struct footprint footprint_add(struct replay *replay, struct footprint footprint, int64_t displacement, bool in_items,
                               int64_t count, MPI_Datatype datatype);

ALWAYS_INLINE struct footprint reach_of(struct replay *replay, int64_t count, MPI_Datatype datatype)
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
#define REACH_V(counts, displacements, ranks, datatype) \
    FOOTPRINT_OF_PIECES(counts, displacements, ranks, true, datatype)
#define REACH_W(counts, displacements, ranks, datatypes) \
    FOOTPRINT_OF_PIECES(counts, displacements, ranks, false, (datatypes)[i_])

/* While replay->lends is set, a buffer to receive into is a loan. */
void *replay_any_buffer(struct replay *replay, enum buffer_use use, struct footprint footprint);

/* The same, at once for a small buffer that is there already. */
ALWAYS_INLINE void *replay_buffer(struct replay *replay, enum buffer_use use, struct footprint footprint)
{
    const struct memory_block *block = &replay->buffers[use == BUFFER_SENT ? BUFFER_SENT : BUFFER_RECEIVED];
    size_t ready = use == BUFFER_SENT ? smaller(replay->filled, block->size) : replay->lends ? 0 : block->size;
    return LIKELY(footprint.low == 0 && (uint64_t)footprint.high < smaller(ready + (ready > 0), LARGE_BUFFER))
               ? block->data
               : replay_any_buffer(replay, use, footprint);
}

void *replay_bytes(struct replay *replay, enum buffer_use use, uint64_t size);
/* An array with an item for each of `needed` ranks. A non-blocking collective may read it until it completes. */
void *replay_pieces(struct replay *replay, void *items, size_t size, int64_t count, int64_t needed);
const struct iovec *replay_iovec(struct replay *replay, enum buffer_use use, const rondo_arg *lengths);
