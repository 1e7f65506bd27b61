#include "replay/partial/unmatched_messages.h"

#include "replay/delay_pacer.h"
#include "replay/mpi/handles.h"
#include "replay/mpi/requests.h"

static void receive_unmatched_on(struct replay *replay, MPI_Comm comm)
{
    MPI_Status status;
    int found = 0, bytes = 0;
    if (comm == MPI_COMM_NULL || PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &status) != MPI_SUCCESS ||
        !found)
        return;
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    PMPI_Get_count(&status, MPI_BYTE, &bytes);
    bytes = bytes == MPI_UNDEFINED ? 0 : bytes;
    arena_reset(&replay->call_arena);
    PMPI_Recv(arena_array(&replay->call_arena, (size_t)bytes, 1), bytes, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
              comm, &status);
}

static bool is_pending(const struct request *request)
{
    return request->live && request->active && request->handle != MPI_REQUEST_NULL;
}

/* A communicator from MPI_Comm_idup must not be used until its request is complete. */
static bool is_usable(struct replay *replay, int64_t comm_slot)
{
    int done = object_at(replay, OBJECT_comm, comm_slot)->state == OBJECT_PRESENT;
    for (int64_t slot = 0; done && slot < (int64_t)replay->process->requests.count; slot++) {
        struct request *request = request_at(replay, slot);
        if (is_pending(request) && request->made_comm == comm_slot &&
            PMPI_Test(&request->handle, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            return false;
    }
    return done;
}

static void receive_unmatched(struct replay *replay)
{
    receive_unmatched_on(replay, MPI_COMM_WORLD);
    receive_unmatched_on(replay, MPI_COMM_SELF);
    for (int64_t slot = 0; slot < (int64_t)replay->process->objects[OBJECT_comm].count; slot++)
        if (is_usable(replay, slot))
            receive_unmatched_on(replay, (MPI_Comm)(intptr_t)object_at(replay, OBJECT_comm, slot)->handle);
}

static void await_all(struct replay *replay)
{
    MPI_Request barrier;
    PMPI_Ibarrier(replay->comm, &barrier);
    for (int done = 0; !done && PMPI_Test(&barrier, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS; sched_yield())
        receive_unmatched(replay);
}

/* MPI cannot cancel every kind of request, so the wait has a time limit. */
static void end_requests(struct replay *replay)
{
    static const double PATIENCE_SECONDS = 10;
    int64_t count = (int64_t)replay->process->requests.count;
    for (int64_t slot = 0; slot < count; slot++) {
        struct request *request = request_at(replay, slot);
        if (is_pending(request) && request->unfinished)
            PMPI_Grequest_complete(request->handle);
        else if (is_pending(request) && strcmp(request->maker->role, "receive") == 0)
            PMPI_Cancel(&request->handle);
    }
    double deadline = now_seconds() + PATIENCE_SECONDS;
    for (int64_t slot = 0; slot < count; slot++) {
        struct request *request = request_at(replay, slot);
        for (int done = !is_pending(request);
             !done && now_seconds() < deadline && PMPI_Test(&request->handle, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS;)
            receive_unmatched(replay);
    }
}

void unmatched_drain(struct replay *replay)
{
    /* Discard messages that were matched and never received. Their size is unknown, so this gives a truncation
     * error. */
    for (int64_t slot = 0; slot < (int64_t)replay->process->requests.count; slot++)
        if (request_at(replay, slot)->live && request_at(replay, slot)->message != MPI_MESSAGE_NULL)
            PMPI_Mrecv(NULL, 0, MPI_BYTE, &request_at(replay, slot)->message, MPI_STATUS_IGNORE);
    await_all(replay);
    end_requests(replay);
    await_all(replay);
}
