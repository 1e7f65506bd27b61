/* How each kind of parameter is replayed. src/gen/kinds.def says where each function is used. */
#ifndef RONDO_REPLAY_KINDS_H
#define RONDO_REPLAY_KINDS_H

#include "gen/lengths.h"
#include "replay/buffers.h"
#include "replay/descriptors.h"
#include "replay/paths.h"
#include "replay/requests.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFINE_NAMED_DECODER(kind, list)                                     \
    static inline int64_t decode_##kind(struct replay *replay, int64_t code) \
    {                                                                        \
        (void)replay;                                                        \
        return named_decode(CONSTANTS(list), code);                          \
    }
#define DEFINE_FLAG_DECODER(kind, list)                                  \
    static inline int decode_##kind(struct replay *replay, int64_t code) \
    {                                                                    \
        (void)replay;                                                    \
        return flags_decode(CONSTANTS(list), code);                      \
    }
/* An unknown handle may be one that the call ignores. If not, the call fails and is counted. */
#define DEFINE_HANDLE_REPLAY(kind, list, type)                                                                       \
    static inline type decode_##kind(struct replay *replay, int64_t code)                                            \
    {                                                                                                                \
        static const int64_t VALUES[] = {list(AS_VALUE)};                                                            \
        return (type)(intptr_t)object_of(replay, OBJECT_##kind, (struct constants){VALUES, COUNT_OF(VALUES)}, code); \
    }                                                                                                                \
    static inline void bind_##kind(struct replay *replay, int64_t code, type handle)                                 \
    {                                                                                                                \
        replay->bounds.known = false;                                                                                \
        if (code >= 0)                                                                                               \
            *(struct object *)replay_slot(replay, &replay->objects[OBJECT_##kind], code, sizeof(struct object)) =    \
                (struct object){true, (int64_t)(intptr_t)handle};                                                    \
    }

struct object {
    bool bound;
    int64_t handle;
};

static inline int64_t object_of(struct replay *replay, enum object_kind kind, struct constants constants, int64_t code)
{
    if (code < 0)
        return constants.values[(uint64_t)(-1 - code) < constants.count ? -1 - code : 0];
    const struct object *object = replay_slot(replay, &replay->objects[kind], code, sizeof *object);
    return object->bound ? object->handle : constants.values[0];
}

POSIX_NAMED_KINDS(DEFINE_NAMED_DECODER)
MPI_NAMED_KINDS(DEFINE_NAMED_DECODER)
POSIX_FLAG_KINDS(DEFINE_FLAG_DECODER)
MPI_FLAG_KINDS(DEFINE_FLAG_DECODER)
MPI_HANDLE_KINDS(DEFINE_HANDLE_REPLAY)

#define decode_int(replay, code) (code)
#define decode_mode(replay, code) (code)

/* Zeroed memory that lasts for this call. */
static inline void *replay_room(struct replay *replay, int64_t count, size_t size)
{
    return arena_array(&replay->call_arena, count < 0 ? 1 : (size_t)count + 1, size);
}

/* Declares `name` and fills it from a recorded array. It is NULL if the call did not use it. */
#define REPLAY_ARRAY(replay, type, name, arg, decode)                                                   \
    __typeof__(type) *(name) = (arg).value < 0 ? NULL : replay_room(replay, (arg).value, sizeof(type)); \
    for (int64_t i_ = 0; i_ < (arg).value; i_++)                                                        \
    (name)[i_] = (type)decode(replay, (arg).items[i_])

static inline void replay_compare(struct replay *replay, int64_t result, int64_t recorded)
{
    replay->differs |= result != recorded;
}

static inline void replay_moved(struct replay *replay, int64_t result, int64_t recorded)
{
    replay->moved = result < 0 ? 0 : result;
    replay_compare(replay, result, recorded);
}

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
