/* Follows each MPI request from the call that starts it to the call that completes it. A matched message is followed in
 * the same way, from its probe to its receive.
 *
 * A request's *turn* counts how often its slot has been filled, started or completed. A call stores the turn if another
 * thread did the last of those, which tells replay which use of the slot is meant. */
#pragma once

#include "wrap/mpi/capture_mpi.h"
#include "wrap/mpi/request_table.h"

/* MPICH leaves whatever was there in the status of an MPI_Isendrecv. */
#if defined MPICH_NUMVERSION
#define EXCHANGE_HAS_STATUS false
#elif defined MPI_ABI_VERSION
/* Any MPI may be behind the standard ABI. */
bool library_is_open_mpi(void);
#define EXCHANGE_HAS_STATUS library_is_open_mpi()
#else
#define EXCHANGE_HAS_STATUS true
#endif

ALWAYS_INLINE void request_move_on(const struct call *call, struct request *request, bool active)
{
    request->active = active;
    request->turn++;
    if (UNLIKELY(request->mover != call->thread) && !tracer.mpi_has_threads)
        first_request_table.changes++;
    request->mover = call->thread;
    SET_RELAXED(request->events, 0);
}

/* Returns the code of the request or message that the call made. */
ALWAYS_INLINE int64_t add_request(const struct call *call, uint64_t key, const void *home, struct posting posting)
{
    struct request_table *table = request_table_of(call);
    if (UNLIKELY(table == NULL))
        return CODE_UNKNOWN;
    request_table_lock(table);
    struct request *request = request_table_add(table, call->token, key, home);
    if (LIKELY(request != NULL)) {
        request->posting = posting;
        request_move_on(call, request, !posting.persistent);
    }
    request_table_unlock(table);
    return UNLIKELY(request == NULL) ? CODE_UNKNOWN : request->slot;
}

/* These put the slot of the request or message that the call made. */
ALWAYS_INLINE void put_new_request(struct call *call, const MPI_Request *handle, struct posting posting)
{
    put(call, UNLIKELY(!call->ok)                     ? CODE_UNKNOWN
              : UNLIKELY(*handle == MPI_REQUEST_NULL) ? CODE_NULL
                                                      : add_request(call, HANDLE_KEY(*handle), handle, posting));
}

void put_new_message(struct call *call, const MPI_Message *handle, bool found);

/* The call that makes a persistent request moves nothing yet, so this puts all its bytes as the call's shortfall. */
static inline void put_postponed(struct call *call)
{
    put(call, call->bytes);
    call->bytes = 0;
}

/* Set `take` for a call that may start or free the requests, and call release_requests() after it. */
struct request_list *capture_requests(struct call *call, const MPI_Request *handles, int count, bool take);
/* The same, with `take`, for a call that is often given the array that it was given last, less what has finished. */
struct request_list *capture_polled_requests(struct call *call, const MPI_Request *handles, int count);

/* The same for a call that frees no request. With threads it takes none, since another thread may be completing one. */
static inline struct request_list *capture_peeked_requests(struct call *call, const MPI_Request *given, int count)
{
    return tracer.mpi_has_threads ? capture_requests(call, given, count, false)
                                  : capture_polled_requests(call, given, count);
}

ALWAYS_INLINE struct request_list *polled_list_of(const MPI_Request *given)
{
    _Static_assert(POLLED_LISTS == 1 << 4, "the index has four bits");
    return &first_request_table.polled[(uintptr_t)given * HASH_MULTIPLIER >> 60];
}

/* Returns the list that capture_polled_requests() made for a call of depth 0, if it still holds, and else NULL. */
ALWAYS_INLINE struct request_list *recall_requests(const struct thread *thread, const MPI_Request *given, int count)
{
    enum { FEW = 4 };
    struct request_list *list = polled_list_of(given);
    if (UNLIKELY(tracer.mpi_has_threads || list->handles != given || list->count != count || list->thread != thread ||
                 list->changes != first_request_table.changes))
        return NULL;
    if (count > FEW)
        return memcmp(list->given, given, (size_t)count * sizeof(MPI_Request)) == 0 ? list : NULL;
    for (int i = 0; i < count; i++)
        if (UNLIKELY(list->given[i] != given[i]))
            return NULL;
    return list;
}

/* Returns the statuses to pass to MPI. The tracer needs those of receives even if the caller does not. */
ALWAYS_INLINE MPI_Status *statuses_for(const struct request_list *list, MPI_Status *given, bool are_ignored)
{
    return are_ignored && list->receives ? list->spare : given;
}

void put_request(struct call *call, const struct request_list *list);
void put_requests(struct call *call, const struct request_list *list);
/* Puts the requests as an edited array (see format/edited_array.h). */
void put_edited_requests(struct call *call, const struct request_list *list);
/* Returns whether a call that failed has completed some requests anyway, as when a message is truncated. */
bool freed_some_requests(const struct request_list *list);
/* Puts a row for each active request among the `count` that completed: those at `indices`, or else the first. A call
 * with indices must have put an edited array. */
void put_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                     const MPI_Status *statuses);
/* The same for a call, such as MPI_Request_get_status, that leaves the requests active. */
void put_peeked_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                            const MPI_Status *statuses);
/* Marks the requests as active, and returns the bytes that they post. */
int64_t start_requests(const struct call *call, const struct request_list *list);
void cancel_requests(const struct request_list *list);
/* Frees the slots of the requests that MPI has freed. */
void release_requests(struct request_list *list);

/* A request or message as it was before the call overwrote its handle. */
struct listed {
    struct request *request;
    int64_t code, turn;
};

struct listed capture_message(struct call *call, const MPI_Message *handle);
void put_message(struct call *call, const struct listed *message);
void release_message(const struct call *call, const struct listed *message, const MPI_Message *handle);
