/* Helpers that MPI's stubs use to store their parameters. Requests are in requests.h, and files in capture_mpiio.h.
 *
 * A *place* is the caller's rank and its number of peers in a communicator or window. Peers are stored relative to
 * it. */
#pragma once

#include "format/mpi_array_lengths.h"
#include "wrap/core/capture.h"
#include "wrap/mpi/handles.h"

MPI_NAMED_KINDS(DEFINE_NAMED_ENCODER)
MPI_FLAG_KINDS(DEFINE_FLAG_ENCODER)

#define DEFINE_HANDLE_ENCODER(kind, list, type, prefix)                     \
    static inline int64_t encode_##kind(type handle)                        \
    {                                                                       \
        return handle_code(handle_find(HANDLE_##kind, HANDLE_KEY(handle))); \
    }
MPI_HANDLE_KINDS(DEFINE_HANDLE_ENCODER)

/* Adds a handle that the call made to the table, unless the call failed. Returns the handle's code. */
int64_t track_made(const struct call *call, enum handle_kind kind, struct handle *reserved, uint64_t key);
/* Puts the datatypes that the call handed out. */
void put_made_types(struct call *call, const MPI_Datatype *types, int64_t count);
/* Puts a graph's weights, or no array for MPI_UNWEIGHTED. */
void put_weights(struct call *call, const int *weights, int64_t count);
/* Puts lists of words as one text, with " : " between the lists. Each has `most` words, or ends earlier with NULL. */
void put_words(struct call *call, char **const *lists, int64_t list_count, int64_t most);

/* These query MPI and cache the answer in `known`, which may be NULL. The call must have succeeded with the handle. */
int64_t ask_place(struct handle *known, MPI_Comm comm);
int64_t ask_window_place(struct handle *known, MPI_Win win);
int64_t ask_size(struct handle *known, MPI_Datatype datatype);
/* encode_error() stores an error code as it is. encode_failure() stores the class of a call's result. */
int64_t encode_error(int code);
int64_t encode_failure(int error);

ALWAYS_INLINE int64_t fact_of(const struct handle *known)
{
    return LIKELY(known != NULL) ? RELAXED(known->fact) : -1;
}

/* Notes the call's place, and returns the communicator's code. */
ALWAYS_INLINE int64_t track_place(struct call *call, MPI_Comm comm)
{
    struct handle *known = handle_find(HANDLE_comm, HANDLE_KEY(comm));
    int64_t place = fact_of(known);
    call->place = LIKELY(place >= 0) ? place : call->ok ? ask_place(known, comm) : 0;
    return handle_code(known);
}

static inline int64_t track_window_place(struct call *call, MPI_Win win)
{
    struct handle *known = handle_find(HANDLE_win, HANDLE_KEY(win));
    int64_t place = fact_of(known);
    call->place = LIKELY(place >= 0) ? place : call->ok ? ask_window_place(known, win) : 0;
    return handle_code(known);
}

struct sized_type {
    int64_t code, size;
};

/* Notes the bytes that the call was asked to move, which are 0 if it failed. */
ALWAYS_INLINE struct sized_type track_size(struct call *call, MPI_Datatype datatype, int64_t count)
{
    struct handle *known = handle_find(HANDLE_datatype, HANDLE_KEY(datatype));
    struct sized_type sized = {handle_code(known), 0};
    int64_t size = fact_of(known);
    if (LIKELY(call->ok && size >= 0))
        sized.size = size;
    else if (call->ok && count > 0)
        sized.size = ask_size(known, datatype);
    call->bytes = wrapping_mul(count, (uint64_t)sized.size);
    return sized;
}

int64_t bytes_of(int64_t count, MPI_Datatype datatype);

/* The bytes of this rank in a gather or scatter. On an intercommunicator, the root's group has none. */
#define OWN_PART(buffer, root, if_in_place, otherwise) ((root) < 0 ? 0 : in_place(buffer) ? (if_in_place) : (otherwise))

/* The sum of counts[i] items of types[i]. */
#define BYTES_OF_EACH(counts, types, length)               \
    __extension__({                                        \
        int64_t bytes_ = 0;                                \
        for (int64_t i_ = (length); i_-- > 0;)             \
            bytes_ += bytes_of((counts)[i_], (types)[i_]); \
        bytes_;                                            \
    })

ALWAYS_INLINE void put_peer(struct call *call, int peer)
{
    put(call, peer_encode(peer >= 0 ? peer : encode_rank(peer), call->place));
}

static inline void put_buffer_kind(struct call *call, const void *buffer)
{
    put(call, buffer == MPI_BUFFER_AUTOMATIC ? CODE_BUFFER_AUTOMATIC : 0);
}

ALWAYS_INLINE void put_mpi_result(struct call *call, int result)
{
    put(call, LIKELY(result == MPI_SUCCESS) ? 0 : encode_failure(result));
}

ALWAYS_INLINE int64_t status_bytes(const MPI_Status *status)
{
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 30100300 && MPICH_NUMVERSION < 60000000
    /* MPICH's ABI fixes these fields, and reading them costs a tenth of asking MPI. */
    return (int64_t)((uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 | (unsigned)status->count_lo);
#else
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes;
#endif
}

/* Gives the call a status to fill in if its caller passed MPI_STATUS_IGNORE. */
#define OWN_STATUS(status)                                 \
    MPI_Status status##_own;                               \
    bool status##_ignored = (status) == MPI_STATUS_IGNORE; \
    (status) = status##_ignored ? &status##_own : (status)

/* Puts the source and tag from a status, where the receive used a wildcard for them. */
ALWAYS_INLINE void put_match(struct call *call, const MPI_Status *status, int source, int tag)
{
    bool matched = status != NULL && source != MPI_PROC_NULL;
    put(call, matched && source == MPI_ANY_SOURCE ? status->MPI_SOURCE : STATUS_AS_POSTED);
    put(call, matched && tag == MPI_ANY_TAG ? status->MPI_TAG : STATUS_AS_POSTED);
}

/* Lowers the call's bytes to those that arrived, and returns the difference. */
ALWAYS_INLINE int64_t track_arrival(struct call *call, const MPI_Status *status)
{
    int64_t posted = call->bytes;
    if (call->ok && posted > 0)
        call->bytes = (int64_t)smaller((uint64_t)status_bytes(status), (uint64_t)posted);
    return posted - call->bytes;
}
