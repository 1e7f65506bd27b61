/* Helpers for the generated code that reissues MPI calls. The snippets in src/gen/kinds/mpi*.def call them. */
#pragma once

#include "format/mpi_array_lengths.h"
#include "replay/argument_kinds.h"
#include "replay/mpi/fallbacks.h"
#include "replay/mpi/handles.h"
#include "replay/mpi/message_matching.h"
#include "replay/mpi/rma_windows.h"
#include "replay/mpi/send_buffers.h"

/* Programs still call what MPI has deprecated. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* The decoders are not inlined, because hundreds of functions use each. */
#define DEFINE_HANDLE_REPLAY(kind, list, type, prefix)                                                               \
    static __attribute__((noinline, unused)) type decode_##kind(struct replay *replay, int64_t code)                 \
    {                                                                                                                \
        static const int64_t VALUES[] = {list(AS_VALUE)};                                                            \
        return (type)(intptr_t)object_of(replay, OBJECT_##kind, (struct constants){VALUES, COUNT_OF(VALUES)}, code); \
    }                                                                                                                \
    static inline void bind_##kind(struct replay *replay, int64_t code, type handle)                                 \
    {                                                                                                                \
        object_bind(replay, OBJECT_##kind, code, (int64_t)(intptr_t)handle);                                         \
    }

MPI_NAMED_KINDS(DEFINE_NAMED_DECODER)
MPI_FLAG_KINDS(DEFINE_FLAG_DECODER)
MPI_HANDLE_KINDS(DEFINE_HANDLE_REPLAY)

/* Ends a call that is not reissued. */
static inline void replay_skip(struct replay *replay)
{
    replay->left_out = true;
    replay->lacks_object = replay->uses_pool = false;
    replay->moved = 0;
}

static inline void replay_mpi_result(struct replay *replay, int result, int64_t recorded)
{
    if (result != MPI_SUCCESS)
        replay->moved = 0;
    replay_compare(replay, result != MPI_SUCCESS, recorded != 0);
    replay->lacks_object = replay->uses_pool = false;
    if (replay->pooled != NULL)
        pool_return(replay, &replay->pooled);
}

static inline void *replay_in_place(void)
{
    return MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's own constant */
}

static inline int *replay_weights(int *weights, int64_t count)
{
    return count < 0 ? MPI_UNWEIGHTED : count == 0 ? MPI_WEIGHTS_EMPTY : weights;
}

static inline int do_nothing(void)
{
    return MPI_SUCCESS;
}

/* A callback of any type that does nothing. C's calling conventions let it ignore its arguments. */
#define STAND_IN(type) ((__typeof__(type) *)(void (*)(void))do_nothing)
