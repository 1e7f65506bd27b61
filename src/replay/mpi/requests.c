#include "replay/mpi/requests.h"

#include "replay/buffer_pool.h"
#include "replay/mpi/fallbacks.h"
#include "replay/mpi/message_matching.h"
#include "replay/mpi/send_buffers.h"

enum { CODE_MESSAGE_NO_PROC = CODE_NULL - 1 };

static void move_on(struct replay *replay, struct request *request, bool active)
{
    request->active = active;
    request->turn++;
    replay_announce_change(replay);
}

/* Frees a slot. A receive that is still active may fill its buffer at any time, so that buffer is never reused. */
static void release(struct replay *replay, struct request *request)
{
    if (!request->active || request->will_be_cancelled)
        pool_return(replay, &request->pooled);
    if (request->kept)
        PMPI_Type_free(&request->arguments.datatype);
    request->pooled = NULL;
    request->completer = NULL;
    request->flushed_buffer = 0;
    request->is_buffered = request->is_diverted = false;
    request->live = request->receives = request->will_be_cancelled = request->kept = request->unfinished = false;
    replay_announce_change(replay);
}

void replay_begin_request(struct replay *replay, int64_t slot)
{
    replay->uses_pool = true;
    while (slot >= 0 && request_at(replay, slot)->live) {
        if (replay->concurrent)
            replay_wait_for_change(replay);
        else
            release(replay, request_at(replay, slot));
    }
    if (replay->lacks_object)
        replay_bind_request(replay, slot, MPI_REQUEST_NULL, false);
}

void replay_bind_request(struct replay *replay, int64_t slot, MPI_Request handle, bool persistent)
{
    if (slot < 0) {
        replay->pooled = NULL;
        return;
    }
    struct request *request = request_at(replay, slot);
    request->live = true;
    request->handle = handle;
    request->message = MPI_MESSAGE_NULL;
    request->persistent = persistent;
    request->maker = replay->call->function;
    request->made_comm = value_or(replay->call, call_facts(replay, replay->call)->made, CODE_NULL);
    pool_move(&replay->pooled, &request->pooled);
    move_on(replay, request, !persistent);
}

void replay_bind_message(struct replay *replay, int64_t slot, MPI_Message message)
{
    replay_bind_request(replay, slot, MPI_REQUEST_NULL, false);
    if (slot >= 0)
        request_at(replay, slot)->message = message;
}

/* Waits for the request's recorded turn. Returns NULL if the slot is empty, or has gone on to a later turn. */
ALWAYS_INLINE struct request *request_in_turn(struct replay *replay, int64_t slot, const rondo_arg *turns,
                                              int64_t index)
{
    int64_t turn = replay->concurrent && index < turns->value ? turns->items[index] : 0;
    if (slot < 0)
        return NULL;
    while (request_at(replay, slot)->turn < turn)
        replay_wait_for_change(replay);
    struct request *request = request_at(replay, slot);
    return request->live && (turn == 0 || request->turn == turn) ? request : NULL;
}

MPI_Message replay_take_message(struct replay *replay, int64_t slot, const rondo_arg *turns)
{
    struct request *request = request_in_turn(replay, slot, turns, 0);
    MPI_Message message = request != NULL                ? request->message
                          : slot == CODE_MESSAGE_NO_PROC ? MPI_MESSAGE_NO_PROC
                                                         : MPI_MESSAGE_NULL;
    if (request != NULL)
        release(replay, request);
    replay->lacks_object |= message == MPI_MESSAGE_NULL;
    return message;
}

MPI_Request *replay_gather_requests(struct replay *replay, const int64_t *slots, int64_t count, const rondo_arg *turns)
{
    if (UNLIKELY(count >= (int64_t)replay->gathered.room || replay->gathered.room == 0)) {
        replay->gathered.room = 2 * (count < 0 ? 1 : (size_t)count + 1);
        replay->gathered.slots = ARENA_NEW(replay->arena, int64_t, replay->gathered.room);
        replay->gathered.handles = ARENA_NEW(replay->arena, MPI_Request, replay->gathered.room);
    }
    replay->gathered.count = count;
    struct gathered gathered = replay->gathered;
    for (int64_t i = 0; i < count; i++) {
        const struct request *request = request_in_turn(replay, slots[i], turns, i);
        gathered.slots[i] = request == NULL ? CODE_NULL : slots[i];
        gathered.handles[i] = request == NULL ? MPI_REQUEST_NULL : request->handle;
    }
    return gathered.handles;
}

void replay_scatter_requests(struct replay *replay)
{
    const struct gathered *gathered = &replay->gathered;
    for (int64_t i = 0; i < gathered->count; i++) {
        if (gathered->slots[i] < 0)
            continue;
        struct request *request = request_at(replay, gathered->slots[i]);
        bool completed = request->completer == replay;
        bool freed = completed ? !request->persistent
                               : gathered->handles[i] == MPI_REQUEST_NULL && role_is(replay->call, "request");
        request->completer = NULL;
        if (completed)
            move_on(replay, request, false);
        if (freed)
            release(replay, request);
    }
}

/* Polls until the request, or one partition of it, is complete. Another thread may complete it meanwhile. */
static void poll_request(struct replay *replay, int64_t slot, int partition)
{
    int64_t turn = request_at(replay, slot)->turn;
    pacer_leave_engine(&replay->pacer);
    for (int done = 0; !done;) {
        const struct request *request = request_at(replay, slot);
        if (!request->live || request->turn != turn || request->handle == MPI_REQUEST_NULL ||
            (request->completer != NULL && request->completer != replay))
            break;
#ifdef HAVE_MPI_Parrived
        if (partition >= 0 && PMPI_Parrived(request->handle, partition, &done) != MPI_SUCCESS)
            break;
#endif
        if (partition < 0 && PMPI_Request_get_status(request->handle, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            break;
        replay_yield(replay);
    }
    pacer_enter_engine(&replay->pacer);
}

/* In MPICH 4.3 and 5.0, MPI_Request_get_status makes a complete persistent request inactive. The standard ABI hides
 * which MPI is in use, so this tries it out. */
static bool polling_deactivates(const struct replay *replay)
{
    static enum { UNTRIED, NO, YES } answer;
    MPI_Request request;
    if (answer != UNTRIED)
        return answer == YES;
    int done = 0, index = 0, tag = unused_tag() - 1;
    PMPI_Recv_init(NULL, 0, MPI_BYTE, replay->rank, tag, replay->comm, &request);
    PMPI_Start(&request);
    PMPI_Send(NULL, 0, MPI_BYTE, replay->rank, tag, replay->comm);
    while (!done)
        PMPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    PMPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
    PMPI_Request_free(&request);
    answer = index == MPI_UNDEFINED ? YES : NO;
    return answer == YES;
}

/* Returns whether MPI would overlook a request that poll_request() has found complete. */
static bool is_deactivated(struct replay *replay, int64_t slot)
{
    return UNLIKELY(request_at(replay, slot)->persistent) && polling_deactivates(replay);
}

/* Does replay's own part in completing a request. For a flush, that is to wait for its own sends. A generalized request
 * it completes if no other thread calls MPI, since the job then did that in a callback. */
ALWAYS_INLINE void let_complete(struct replay *replay, int64_t slot)
{
    struct request *request = request_at(replay, slot);
    if (UNLIKELY(request->flushed_buffer != 0)) {
        send_buffer_await(replay, request->flushed_buffer, request->flushed_until);
        return;
    }
    if (LIKELY(!request->unfinished) || replay->concurrent)
        return;
    request->unfinished = false;
    PMPI_Grequest_complete(request->handle);
}

static void hide(struct replay *replay, int64_t index)
{
    replay->gathered.slots[index] = CODE_NULL;
    replay->gathered.handles[index] = MPI_REQUEST_NULL;
}

/* Makes a test find nothing. The real requests might be complete by now, so it gets one that never completes. */
static void put_dummy_first(struct replay *replay)
{
    if (!replay->has_dummy_request)
        PMPI_Irecv(NULL, 0, MPI_BYTE, replay->rank, unused_tag(), replay->comm, &replay->dummy_request);
    replay->has_dummy_request = true;
    replay->gathered.slots[0] = CODE_NULL;
    replay->gathered.handles[0] = replay->dummy_request;
}

void replay_await(struct replay *replay, const rondo_arg *completions, const int *indices, bool found_nothing)
{
    bool must_be_ready = indices != NULL || role_is(replay->call, "test");
    for (int64_t i = 0; i < completions->value; i++) {
        int64_t slot = completions->items[i * COMPLETION_ITEMS + COMPLETION_SLOT];
        struct request *request = request_at(replay, slot);
        request->completer = request->live ? replay : NULL;
        let_complete(replay, slot);
        if (must_be_ready)
            poll_request(replay, slot, -1);
    }
    for (int64_t i = 0; (must_be_ready || replay->call->failed) && i < replay->gathered.count; i++) {
        int64_t slot = replay->gathered.slots[i];
        if (slot >= 0 && request_at(replay, slot)->completer != replay)
            hide(replay, i);
        else if (slot >= 0 && indices != NULL && is_deactivated(replay, slot))
            fallback_complete_request(&replay->gathered.handles[i]);
    }
    if (found_nothing && completions->value == 0 && replay->gathered.count > 0)
        put_dummy_first(replay);
}

/* Returns, for each gathered request, whether the job's call reported it. NULL stands for all. */
static const bool *reported_requests(struct replay *replay)
{
    const rondo_arg *one = arg_named(replay->call, "index"), *some = arg_named(replay->call, "indices");
    if (one == NULL && some == NULL)
        return NULL;
    bool *is_reported = ARENA_NEW(&replay->call_arena, bool, (size_t)replay->gathered.count);
    const int64_t *indices = some != NULL ? some->items : &one->value;
    for (int64_t i = 0; i < (some != NULL ? some->value : 1); i++)
        if (indices[i] >= 0 && indices[i] < replay->gathered.count)
            is_reported[indices[i]] = true;
    return is_reported;
}

static MPI_Request done_request(struct replay *replay)
{
    if (!replay->has_done_request)
        fallback_complete_request(&replay->done_request);
    replay->has_done_request = true;
    return replay->done_request;
}

void replay_await_statuses(struct replay *replay, bool found_nothing)
{
    if (replay->gathered.count <= 0)
        return;
    const bool *is_reported = found_nothing ? NULL : reported_requests(replay);
    for (int64_t i = 0; i < replay->gathered.count; i++) {
        int64_t slot = replay->gathered.slots[i];
        if (found_nothing || (is_reported != NULL && !is_reported[i])) {
            hide(replay, i);
            continue;
        }
        if (slot >= 0) {
            let_complete(replay, slot);
            poll_request(replay, slot, -1);
        }
        /* Another thread may free it during the call. */
        if (replay->concurrent || replay->gathered.handles[i] == MPI_REQUEST_NULL || is_deactivated(replay, slot))
            replay->gathered.handles[i] = done_request(replay);
    }
    if (found_nothing)
        put_dummy_first(replay);
}

void replay_await_partition(struct replay *replay, int partition)
{
    if (replay->gathered.slots[0] >= 0 && partition >= 0)
        poll_request(replay, replay->gathered.slots[0], partition);
}

static MPI_Request handle_to_start(struct replay *replay, int64_t slot)
{
    const struct request *request = request_at(replay, slot);
    if (LIKELY(!request->kept))
        return request->handle;
    return request->is_buffered ? send_buffer_start(replay, slot) : replay_aim_receive(replay, slot);
}

bool replay_before_start(struct replay *replay)
{
    const struct gathered *gathered = &replay->gathered;
    bool has_all = true;
    for (int64_t i = 0; i < gathered->count; i++) {
        if (gathered->slots[i] >= 0)
            gathered->handles[i] = handle_to_start(replay, gathered->slots[i]);
        has_all &= gathered->handles[i] != MPI_REQUEST_NULL;
    }
    for (int64_t i = 0; !has_all && i < gathered->count; i++)
        if (gathered->handles[i] != MPI_REQUEST_NULL)
            PMPI_Start(&gathered->handles[i]);
    if (!has_all)
        replay_after_start(replay);
    replay->left_out = !has_all;
    return has_all;
}

void replay_after_start(struct replay *replay)
{
    for (int64_t i = 0; i < replay->gathered.count; i++)
        if (replay->gathered.slots[i] >= 0)
            move_on(replay, request_at(replay, replay->gathered.slots[i]), true);
}

bool replay_before_cancel(struct replay *replay)
{
    int64_t slot = replay->gathered.slots[0];
    if (replay->gathered.handles[0] == MPI_REQUEST_NULL || request_at(replay, slot)->will_be_cancelled)
        return replay->gathered.handles[0] != MPI_REQUEST_NULL;
    /* The cancellation came too late in the job. Here another thread may be about to free the request. */
    if (replay->concurrent)
        return false;
    /* A receive that could not be cancelled had its message already, so waiting for that is safe. */
    if (!request_at(replay, slot)->receives)
        return true;
    poll_request(replay, slot, -1);
    return !is_deactivated(replay, slot);
}

bool replay_before_finishing(struct replay *replay)
{
    if (replay->gathered.handles[0] == MPI_REQUEST_NULL)
        return false;
    struct request *request = request_at(replay, replay->gathered.slots[0]);
    bool unfinished = request->unfinished;
    request->unfinished = false;
    return unfinished;
}

void replay_abandon_requests(struct replay *replay)
{
    const rondo_call *call = replay->call;
    const struct facts *facts = call_facts(replay, call);
    const rondo_arg *completions = arg_at(call, facts->completions), *turns = arg_at(call, facts->turns);
    if (completions == NULL || completions->value <= 0 || turns == NULL)
        return;
    struct slot_list list = slots_of(facts, call);
    replay_gather_requests(replay, list.slots, (int64_t)list.count, turns);
    replay_await(replay, completions, &(int){0}, false);
    pacer_leave_engine(&replay->pacer);
    PMPI_Waitall((int)replay->gathered.count, replay->gathered.handles,
                 ARENA_NEW(&replay->call_arena, MPI_Status, larger((uint64_t)replay->gathered.count + 1, 1)));
    pacer_enter_engine(&replay->pacer);
    replay_scatter_requests(replay);
}

void replay_end_requests(struct replay *replay)
{
    if (replay->has_done_request)
        PMPI_Wait(&replay->done_request, MPI_STATUS_IGNORE);
    replay->has_done_request = false;
    if (!replay->has_dummy_request)
        return;
    PMPI_Cancel(&replay->dummy_request);
    PMPI_Wait(&replay->dummy_request, MPI_STATUS_IGNORE);
    replay->has_dummy_request = false;
}
