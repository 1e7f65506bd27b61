/* Replays requests so that each call completes those that it completed in the job, and each cancellation ends as it
 * did. Otherwise a replay can deadlock. Matched messages share their slots.
 *
 * A thread waits for a slot to be released before it fills it again, and for the recorded turn of a request that
 * another thread made, started or completed. */
#pragma once

#include "replay/mpi/receive_lookahead.h"

struct receive {
    void *buffer;
    int64_t count;
    MPI_Datatype datatype;
    int source, tag;
    MPI_Comm comm;
};

struct request {
    bool live, persistent, active;
    bool receives, will_be_cancelled; /* doomed: it will be cancelled */
    bool kept;                        /* `receive` is set */
    bool unfinished;                  /* a generalized request that nothing has completed yet */
    int64_t turn;
    const rondo_function *maker;
    MPI_Request handle;
    MPI_Message message;
    struct pooled_buffer *loans;
    const struct replay *completer; /* the thread that is in the call that completes it */
    struct receive receive;
};

static inline struct request *request_at(struct replay *replay, int64_t slot)
{
    struct vector *requests = &replay->process->requests;
    if (LIKELY((uint64_t)slot < requests->count))
        return &VECTOR_ITEMS(replay->arena, requests, struct request)[slot];
    return replay_slot(replay, requests, slot, sizeof(struct request));
}

/* Before and after the call that fills a slot. The request keeps the call's loans. */
void replay_begin_request(struct replay *replay, int64_t slot);
void replay_bind_request(struct replay *replay, int64_t slot, MPI_Request handle, bool persistent);
void replay_bind_message(struct replay *replay, int64_t slot, MPI_Message message);
MPI_Message replay_take_message(struct replay *replay, int64_t slot, const rondo_arg *turns);

/* The handles of some slots, for a call to use. replay_scatter_requests() stores them back. */
MPI_Request *replay_gather_requests(struct replay *replay, const int64_t *slots, int64_t count, const rondo_arg *turns);
void replay_scatter_requests(struct replay *replay);

/* These act on the gathered requests, and those that return false do not want the call reissued. `indices` is not NULL
 * if MPI would choose among them. */
void replay_await(struct replay *replay, const rondo_arg *completions, const int *indices, bool found_nothing);
void replay_await_status(struct replay *replay, bool done);
void replay_await_partition(struct replay *replay, int partition);
bool replay_before_start(struct replay *replay);
void replay_after_start(struct replay *replay);
bool replay_before_cancel(struct replay *replay);
bool replay_before_finishing(struct replay *replay);

/* Stands in for a call that is left out though it completed requests. */
void replay_abandon_requests(struct replay *replay);
/* When a thread has made its last call. */
void replay_end_requests(struct replay *replay);
