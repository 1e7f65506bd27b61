/* Follows each MPI request from the call that starts it to the call that completes it. A matched message is followed in
 * the same way, from its probe to its receive.
 *
 * A request's *turn* counts how often its slot has been filled, started or completed. A call stores the turn if another
 * thread did the last of those, which tells replay which use of the slot is meant. */
#pragma once

#include "wrap/mpi/capture_mpi.h"
#include "wrap/mpi/request_table.h"

/* MPICH leaves whatever was there in the status of an MPI_Isendrecv. */
#ifdef MPICH_NUMVERSION
enum { EXCHANGE_HAS_STATUS = false };
#else
enum { EXCHANGE_HAS_STATUS = true };
#endif

/* These put the slot of the request or message that the call made. */
void put_new_request(struct call *call, const MPI_Request *handle, struct posting posting);
void put_new_message(struct call *call, const MPI_Message *handle, bool found);

/* The call that makes a persistent request moves nothing yet, so this puts all its bytes as the call's shortfall. */
static inline void put_postponed(struct call *call)
{
    put(call, call->bytes);
    call->bytes = 0;
}

/* A request as it was before the call overwrote its handle. */
struct listed {
    struct request *request;
    int64_t code;
    int64_t turn; /* 0 unless another thread filled, started or completed it last */
};

struct request_list {
    int64_t count; /* -1 if there is no array */
    struct listed *items;
    const MPI_Request *handles;
    MPI_Status *spare; /* for a caller that ignores the statuses */
    bool receives, is_from_other_thread;
};

/* Set `take` for a call that may start or free the requests, and call release_requests() after it. */
struct request_list capture_requests(struct call *call, const MPI_Request *handles, int count, bool take);
void put_request(struct call *call, const struct request_list *list);
void put_requests(struct call *call, const struct request_list *list);
/* Returns whether a call that failed has completed some requests anyway, as when a message is truncated. */
bool freed_some_requests(const struct request_list *list);
/* Puts a row for each active request among the `count` that completed: those at `indices`, or else the first. */
void put_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                     const MPI_Status *statuses);
/* Puts the row for a call, such as MPI_Request_get_status, that leaves its one request active. */
void put_peeked_completion(struct call *call, const struct request_list *list, bool done, const MPI_Status *status);
/* Marks the requests as active, and returns the bytes that they post. */
int64_t start_requests(const struct call *call, const struct request_list *list);
void cancel_requests(const struct request_list *list);
/* Frees the slots of the requests that MPI has freed. */
void release_requests(const struct request_list *list);

struct listed capture_message(struct call *call, const MPI_Message *handle);
void put_message(struct call *call, const struct listed *message);
void release_message(const struct call *call, const struct listed *message, const MPI_Message *handle);
