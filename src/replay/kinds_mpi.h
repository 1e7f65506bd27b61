/* How the kinds of MPI calls are replayed. */
#ifndef RONDO_REPLAY_KINDS_MPI_H
#define RONDO_REPLAY_KINDS_MPI_H

#include "gen/lengths.h"
#include "replay/kinds.h"
#include "replay/requests.h"

/* An unknown handle may be one that the call ignores. If not, the call fails and is counted. */
#define DEFINE_HANDLE_REPLAY(kind, list, type, prefix)                                                               \
    static inline type decode_##kind(struct replay *replay, int64_t code)                                            \
    {                                                                                                                \
        static const int64_t VALUES[] = {list(AS_VALUE)};                                                            \
        return (type)(intptr_t)object_of(replay, OBJECT_##kind, (struct constants){VALUES, COUNT_OF(VALUES)}, code); \
    }                                                                                                                \
    static inline void bind_##kind(struct replay *replay, int64_t code, type handle)                                 \
    {                                                                                                                \
        replay->bounds.known = false;                                                                                \
        if (code >= 0)                                                                                               \
            *(struct object *)replay_slot(replay, &replay->process->objects[OBJECT_##kind], code,                    \
                                          sizeof(struct object)) = (struct object){true, (int64_t)(intptr_t)handle}; \
    }

struct object {
    bool bound;
    int64_t handle;
};

static inline int64_t object_of(struct replay *replay, enum object_kind kind, struct constants constants, int64_t code)
{
    if (code < 0)
        return constants.values[(uint64_t)(-1 - code) < constants.count ? -1 - code : 0];
    const struct object *object = replay_slot(replay, &replay->process->objects[kind], code, sizeof *object);
    return object->bound ? object->handle : constants.values[0];
}

MPI_NAMED_KINDS(DEFINE_NAMED_DECODER)
MPI_FLAG_KINDS(DEFINE_FLAG_DECODER)
MPI_HANDLE_KINDS(DEFINE_HANDLE_REPLAY)

static inline void replay_mpi_result(struct replay *replay, int result, int64_t recorded)
{
    if (result != MPI_SUCCESS)
        replay->moved = 0;
    replay_compare(replay, result != MPI_SUCCESS, recorded != 0);
}

static inline void *replay_in_place(void)
{
    return MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's own constant */
}

static inline void do_nothing(void)
{
}

/* MPI's callbacks that replay passes return nothing, and C's calling conventions let them ignore their arguments. */
#define STAND_IN(type) ((__typeof__(type) *)do_nothing)

#endif
