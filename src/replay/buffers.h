/* Dummy payloads. Buffers are page aligned and reused, and what is sent or written does not compress.
 * Only the memory that a call names is touched. */
#ifndef RONDO_REPLAY_BUFFERS_H
#define RONDO_REPLAY_BUFFERS_H

#include "replay/loans.h"

#include <sys/uio.h>

/* The bytes, relative to a buffer's address, that a call may touch. There are none if high is not above low. */
struct reach {
    int64_t low, high;
    int64_t bytes; /* that it names */
    int64_t count; /* 0 unless those are so many items of one datatype, from the address on */
    MPI_Datatype datatype;
};

/* Widens a reach to `count` items that begin `displacement` bytes, or items, from the address. */
struct reach reach_also(struct replay *replay, struct reach reach, int64_t displacement, bool in_items, int64_t count,
                        MPI_Datatype datatype);

static inline struct reach reach_of(struct replay *replay, int64_t count, MPI_Datatype datatype)
{
    const struct type_bounds *bounds = &replay->bounds;
    if (LIKELY(bounds->bindings == 1 + replay->process->bindings && bounds->datatype == datatype &&
               bounds->dense_size > 0 && (uint64_t)count <= INT_MAX))
        return (struct reach){0, count * bounds->dense_size, count * bounds->dense_size, count, datatype};
    struct reach reach = reach_also(replay, (struct reach){0}, 0, false, count, datatype);
    reach.count = count;
    reach.datatype = datatype;
    return reach;
}

#define REACH_OF_PIECES(counts, displacements, ranks, in_items, datatype)                               \
    __extension__({                                                                                     \
        struct reach reach_ = {0};                                                                      \
        for (int64_t i_ = (counts) == NULL ? 0 : (ranks); i_-- > 0;)                                    \
            reach_ = reach_also(replay, reach_, (displacements)[i_], in_items, (counts)[i_], datatype); \
        reach_;                                                                                         \
    })
#define REACH_V(counts, displacements, ranks, datatype) REACH_OF_PIECES(counts, displacements, ranks, true, datatype)
#define REACH_W(counts, displacements, ranks, datatypes) \
    REACH_OF_PIECES(counts, displacements, ranks, false, (datatypes)[i_])

/* While replay->lends is set, a buffer to receive into is a loan. */
void *replay_buffer(struct replay *replay, enum buffer_use use, struct reach reach);
void *replay_bytes(struct replay *replay, enum buffer_use use, uint64_t size);
/* An array with an item for each of `needed` ranks. A non-blocking collective may read it until it completes. */
void *replay_pieces(struct replay *replay, void *items, size_t size, int64_t count, int64_t needed);
const struct iovec *replay_iovec(struct replay *replay, enum buffer_use use, const rondo_arg *lengths);

#endif
