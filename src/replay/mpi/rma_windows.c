#include "replay/mpi/rma_windows.h"

#include "format/mpi_array_lengths.h"
#include "replay/call_actions.h"
#include "replay/mpi/handles.h"

struct target {
    struct pooled_buffer *fetched;
    bool listed;
    MPI_Aint stand_in; /* the address of the target's stand-in buffer */
};

struct attachment {
    void *data;
    struct pooled_buffer *pooled;
};

struct window {
    struct vector targets;
    struct vector listed;  /* the ranks that may have fetches pending */
    uint64_t span;         /* half the size of a stand-in buffer, a power of two; 0 unless the window is dynamic */
    struct table attached; /* by the job's address */
};

static struct window *window_at(struct replay *replay, int64_t slot)
{
    return replay_slot(replay, &replay->process->windows, slot, sizeof(struct window));
}

static struct target *target_at(struct replay *replay, int64_t slot, int rank)
{
    return replay_slot(replay, &window_at(replay, slot)->targets, rank, sizeof(struct target));
}

static uint64_t largest_attachment(struct replay *replay)
{
    enum { SIZE_PARAM = 2 };
    static const uint64_t LARGEST = (uint64_t)1 << 44;
    uint64_t *largest = &replay->process->largest_attachment;
    if (*largest != 0)
        return *largest;
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    rondo_cursor_seek(cursor, replay->rank);
    *largest = sizeof(max_align_t);
    for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;)
        if (!call->failed && call->function->param_count > SIZE_PARAM && call_is(replay, call, CALL_ATTACHES))
            *largest = smaller(larger(*largest, (uint64_t)call->args[SIZE_PARAM].value), LARGEST);
    replay_close_cursor(replay, cursor);
    return *largest;
}

static void attach_stand_in(struct replay *replay, int64_t slot, MPI_Win win, MPI_Comm comm)
{
    uint64_t own = largest_attachment(replay), largest = own, span = 1;
    replay_unlock(replay);
    PMPI_Allreduce(&own, &largest, 1, MPI_UINT64_T, MPI_MAX, comm);
    replay_lock(replay);
    while (span < largest)
        span *= 2;
    void *data = pool_take(replay, &replay->pooled, 2 * span);
    MPI_Aint address, *addresses = ARENA_NEW(&replay->call_arena, MPI_Aint, (size_t)size_of(comm));
    replay_unlock(replay);
    PMPI_Win_attach(win, data, (MPI_Aint)(2 * span));
    PMPI_Get_address(data, &address);
    PMPI_Allgather(&address, 1, MPI_AINT, addresses, 1, MPI_AINT, comm);
    replay_lock(replay);
    for (int rank = size_of(comm); rank-- > 0;)
        target_at(replay, slot, rank)->stand_in = addresses[rank];
    window_at(replay, slot)->span = span;
}

void window_bind(struct replay *replay, int64_t slot, MPI_Win win, MPI_Comm dynamic_on)
{
    window_at(replay, slot)->span = 0;
    /* As with communicators, a reissued call that fails must not abort the replay. */
    if (win != MPI_WIN_NULL)
        PMPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (win != MPI_WIN_NULL && dynamic_on != MPI_COMM_NULL)
        attach_stand_in(replay, slot, win, dynamic_on);
    object_bind(replay, OBJECT_win, slot, (int64_t)(intptr_t)win);
    object_keep_buffers(replay, OBJECT_win, slot);
}

MPI_Aint window_displacement(struct replay *replay, int64_t slot, int target, int64_t recorded,
                             struct footprint footprint)
{
    uint64_t span = window_at(replay, slot)->span;
    if (span == 0 || target < 0)
        return recorded;
    if ((uint64_t)(footprint.high - footprint.low) > span)
        replay_fail(replay, "%s spans several regions of a dynamic window", replay->call->function->name);
    int64_t first = (int64_t)((uint64_t)wrapping_add(recorded, footprint.low) & (span - 1));
    return target_at(replay, slot, target)->stand_in + first - footprint.low;
}

void *window_attach(struct replay *replay, int64_t slot, int64_t address, int64_t size)
{
    struct attachment *attachment = pool_take(replay, &replay->pooled, sizeof *attachment);
    attachment->data = pool_take(replay, &replay->pooled, (size_t)size);
    attachment->pooled = NULL;
    pool_move(&replay->pooled, &attachment->pooled);
    table_put(replay->arena, &window_at(replay, slot)->attached, (uint64_t)address, (uintptr_t)attachment);
    return attachment->data;
}

void *window_detach(struct replay *replay, int64_t slot, int64_t address)
{
    struct table *attached = &window_at(replay, slot)->attached;
    struct attachment *attachment = (void *)(uintptr_t)table_get(replay->arena, attached, (uint64_t)address);
    if (attachment == NULL)
        return NULL;
    table_remove(replay->arena, attached, (uint64_t)address);
    pool_move(&attachment->pooled, &replay->pooled);
    return attachment->data;
}

void window_keep_fetched(struct replay *replay, int64_t slot, int rank)
{
    if (rank < 0 || replay->pooled == NULL)
        return;
    struct target *target = target_at(replay, slot, rank);
    pool_move(&replay->pooled, &target->fetched);
    if (!target->listed)
        *VECTOR_PUSH(replay->arena, &window_at(replay, slot)->listed, int) = rank;
    target->listed = true;
}

void window_release_fetched(struct replay *replay, int64_t slot, int rank)
{
    if (rank >= 0)
        pool_move(&target_at(replay, slot, rank)->fetched, &replay->pooled);
    for (struct vector *listed = &window_at(replay, slot)->listed; rank == ALL_TARGETS && listed->count > 0;) {
        struct target *target = target_at(replay, slot, VECTOR_ITEMS(replay->arena, listed, int)[--listed->count]);
        pool_move(&target->fetched, &replay->pooled);
        target->listed = false;
    }
}

void window_after_test(struct replay *replay, MPI_Win win, bool ended, bool ended_in_job)
{
    replay_unlock(replay);
    if (ended_in_job && !ended)
        PMPI_Win_wait(win);
    else if (ended && !ended_in_job)
        PMPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    replay_lock(replay);
}
