/* Replays MPI requests so that each call completes the requests that it completed in the job, and each cancellation
 * ends as it did. Otherwise a replay can deadlock. Matched messages (MPI_Mprobe) use the same slots.
 *
 * A slot's *turn* counts how often a request in it was made, started or completed. To use a request that another thread
 * handled last, a thread waits for the recorded turn. It also waits for a slot to be free before it fills it. */
#pragma once

#include "replay/replay_state.h"

struct message_arguments {
    void *buffer;
    int64_t count;
    MPI_Datatype datatype;
    int peer, tag;
    MPI_Comm comm;
};

struct request {
    bool live, persistent, active;
    bool receives, will_be_cancelled;
    bool kept;                     /* `arguments` holds those of a persistent receive or buffered send */
    bool is_buffered, is_diverted; /* it is such a send; its handle sends nothing, because replay does */
    bool unfinished;               /* a generalized request that nothing has completed yet */
    int64_t turn;
    const rondo_function *maker;
    MPI_Request handle;
    MPI_Message message;
    struct pooled_buffer *pooled;
    const struct replay *completer; /* the thread that is in the call that completes it */
    struct message_arguments arguments;
    int64_t comm_code;                      /* of a kept buffered send */
    int64_t made_comm;                      /* the code of the communicator that it makes, or CODE_NULL */
    uint64_t flushed_buffer, flushed_until; /* if not 0, the request ends when these sends of replay's own have */
};

static inline struct request *request_at(struct replay *replay, int64_t slot)
{
    struct vector *requests = &replay->process->requests;
    if (LIKELY((uint64_t)slot < requests->count))
        return &VECTOR_ITEMS(replay->arena, requests, struct request)[slot];
    return replay_slot(replay, requests, slot, sizeof(struct request));
}

/* Call the first before a call that fills a slot, and the second after it. The request keeps the call's pooled
 * buffers. */
void replay_begin_request(struct replay *replay, int64_t slot);
void replay_bind_request(struct replay *replay, int64_t slot, MPI_Request handle, bool persistent);
void replay_bind_message(struct replay *replay, int64_t slot, MPI_Message message);
MPI_Message replay_take_message(struct replay *replay, int64_t slot, const rondo_arg *turns);

/* Returns the handles of some slots for the current call. replay_scatter_requests() updates the slots afterwards. */
MPI_Request *replay_gather_requests(struct replay *replay, const int64_t *slots, int64_t count, const rondo_arg *turns);
void replay_scatter_requests(struct replay *replay);

/* These act on the gathered requests. A result of false means that the call must not be reissued. `indices` is not NULL
 * for a call such as MPI_Waitany, in which MPI would choose among the requests. */
void replay_await(struct replay *replay, const rondo_arg *completions, const int *indices, bool found_nothing);
/* The same for MPI_Request_get_status and its relatives. */
void replay_await_statuses(struct replay *replay, bool found_nothing);
void replay_await_partition(struct replay *replay, int partition);
bool replay_before_start(struct replay *replay);
void replay_after_start(struct replay *replay);
bool replay_before_cancel(struct replay *replay);
bool replay_before_finishing(struct replay *replay);

/* Completes the requests that the current call completed in the job, when that call is left out. */
void replay_abandon_requests(struct replay *replay);
/* Call this after a thread's last call. */
void replay_end_requests(struct replay *replay);
