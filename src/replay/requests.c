#include "replay/requests.h"

#include "format/schema.h"
#include "replay/kinds_mpi.h"

struct request {
    bool bound, doomed, kept; /* doomed: it will be cancelled; kept: `receive` is set */
    MPI_Request handle;
    struct region buffer; /* stays for the slot's next receive */
    uint64_t completing;  /* 1 + the position of the call that is about to complete it */
    struct receive receive;
};

static struct request *request_in(struct replay *replay, int64_t slot)
{
    struct request *request = replay_slot(replay, &replay->process->requests, slot, sizeof *request);
    if (!request->bound)
        *request = (struct request){.bound = true, .handle = MPI_REQUEST_NULL};
    return request;
}

void replay_bind_request(struct replay *replay, int64_t slot, MPI_Request handle)
{
    if (slot < 0)
        return;
    struct request *request = request_in(replay, slot);
    request->handle = handle;
    if (request->kept)
        PMPI_Type_free(&request->receive.datatype);
    request->kept = false;
    if (replay->buffers[BUFFER_PENDING].in_use) {
        struct region spare = request->buffer;
        request->buffer = replay->buffers[BUFFER_PENDING];
        replay->buffers[BUFFER_PENDING] = spare;
        replay->buffers[BUFFER_PENDING].in_use = false;
    }
}

static bool needs_foresight(const struct replay *replay, int source, int tag)
{
    return source != MPI_PROC_NULL && (source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG || replay->cancels);
}

void replay_keep_receive(struct replay *replay, int64_t slot, struct receive receive)
{
    if (slot < 0 || receive.count > INT_MAX || !needs_foresight(replay, receive.source, receive.tag))
        return;
    struct request *request = request_in(replay, slot);
    request->receive = receive;
    /* The program may free its own. */
    request->kept = PMPI_Type_dup(receive.datatype, &request->receive.datatype) == MPI_SUCCESS;
}

MPI_Request *replay_gather_requests(struct replay *replay, const int64_t *slots, int64_t count)
{
    MPI_Request *handles = replay_room(replay, count, sizeof(MPI_Request));
    for (int64_t i = 0; i < count; i++)
        handles[i] = slots[i] < 0 ? MPI_REQUEST_NULL : request_in(replay, slots[i])->handle;
    replay->gathered.slots = slots;
    replay->gathered.handles = handles;
    replay->gathered.count = count;
    return handles;
}

void replay_scatter_requests(struct replay *replay)
{
    for (int64_t i = 0; i < replay->gathered.count; i++) {
        if (replay->gathered.slots[i] < 0)
            continue;
        struct request *request = request_in(replay, replay->gathered.slots[i]);
        bool gone = request->handle != MPI_REQUEST_NULL && replay->gathered.handles[i] == MPI_REQUEST_NULL;
        /* A receive that was freed before it completed may fill its buffer at any later time. */
        if (gone && request->completing != 1 + replay->position && !request->kept && !request->doomed)
            request->buffer = (struct region){0};
        request->handle = replay->gathered.handles[i];
    }
}

static void wait_until_complete(MPI_Request handle)
{
    for (int done = handle == MPI_REQUEST_NULL; !done;)
        if (PMPI_Request_get_status(handle, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            break;
}

static void hide_unfinished(struct replay *replay)
{
    int64_t *slots = replay_room(replay, replay->gathered.count, sizeof *slots);
    for (int64_t i = 0; i < replay->gathered.count; i++) {
        slots[i] = replay->gathered.slots[i];
        if (slots[i] >= 0 && request_in(replay, slots[i])->completing != 1 + replay->position) {
            slots[i] = CODE_NULL;
            replay->gathered.handles[i] = MPI_REQUEST_NULL;
        }
    }
    replay->gathered.slots = slots;
}

void replay_await(struct replay *replay, const rondo_arg *completions, const int *indices, bool found_nothing)
{
    bool must_be_ready = indices != NULL || has_role(replay->call, "test");
    for (int64_t i = 0; i < completions->value; i++) {
        struct request *request = request_in(replay, completions->items[i * COMPLETED_WIDTH + COMPLETED_SLOT]);
        request->completing = 1 + replay->position;
        if (must_be_ready)
            wait_until_complete(request->handle);
    }
    if (indices != NULL || found_nothing)
        hide_unfinished(replay);
    /* The real requests might be complete by now. Testing one that never is costs the same and has the same result. */
    if (found_nothing && replay->gathered.count > 0) {
        if (replay->decoy == MPI_REQUEST_NULL)
            PMPI_Irecv(NULL, 0, MPI_BYTE, replay->rank, 0, replay->comm, &replay->decoy);
        replay->gathered.handles[0] = replay->decoy;
    }
}

void replay_end_requests(struct replay *replay)
{
    for (size_t slot = 0; slot < replay->process->requests.count; slot++)
        if (request_in(replay, (int64_t)slot)->kept)
            PMPI_Type_free(&request_in(replay, (int64_t)slot)->receive.datatype);
    if (replay->decoy == MPI_REQUEST_NULL)
        return;
    PMPI_Cancel(&replay->decoy);
    PMPI_Wait(&replay->decoy, MPI_STATUS_IGNORE);
}

void replay_before_start(struct replay *replay)
{
    for (int64_t i = 0; i < replay->gathered.count; i++) {
        int64_t slot = replay->gathered.slots[i];
        if (slot < 0 || !request_in(replay, slot)->kept)
            continue;
        struct receive receive = request_in(replay, slot)->receive;
        replay_foresee_match(replay, slot, &receive.source, &receive.tag);
        PMPI_Request_free(&replay->gathered.handles[i]);
        PMPI_Recv_init(receive.buffer, (int)receive.count, receive.datatype, receive.source, receive.tag, receive.comm,
                       &replay->gathered.handles[i]);
    }
}

/* A receive that could not be cancelled had its message already, so waiting for that is safe. */
void replay_before_cancel(struct replay *replay)
{
    int64_t slot = replay->gathered.slots[0];
    if (slot >= 0 && request_in(replay, slot)->buffer.data != NULL && !request_in(replay, slot)->doomed)
        wait_until_complete(replay->gathered.handles[0]);
}

void replay_match(const int64_t *status, int *source, int *tag)
{
    if (status[MATCH_SOURCE] >= 0)
        *source = (int)status[MATCH_SOURCE];
    if (status[MATCH_TAG] >= 0)
        *tag = (int)status[MATCH_TAG];
}

/* One short of the highest, which programs favour for messages of their own. */
static int unused_tag(void)
{
    enum { LEAST_HIGHEST_TAG = 32767 };
    int *bound, found = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &found);
    return (found ? *bound : LEAST_HIGHEST_TAG) - 1;
}

void replay_before_probe(bool found, int source, int *tag, MPI_Comm comm)
{
    if (found)
        PMPI_Probe(source, *tag, comm, MPI_STATUS_IGNORE);
    else
        *tag = unused_tag();
}

void replay_foresee_match(struct replay *replay, int64_t slot, int *source, int *tag)
{
    if (slot < 0 || !needs_foresight(replay, *source, *tag))
        return;
    int64_t status[MATCH_WIDTH];
    scout_foresee(replay, slot, status);
    replay_match(status, source, tag);
    request_in(replay, slot)->doomed = status[MATCH_BYTES] == STATUS_CANCELLED;
    if (request_in(replay, slot)->doomed)
        *tag = unused_tag();
}

const MPI_Status *replay_status_to_ask(struct replay *replay, MPI_Status *status)
{
    const rondo_call *call = replay->call;
    const rondo_arg *datatype = arg_of_kind(call, "datatype"), *count = arg_of_kind(call, "index");
    PMPI_Status_set_cancelled(status, count == NULL && call->args[0].value != 0);
    PMPI_Status_set_elements_x(status, MPI_BYTE, 0);
    MPI_Count size = 0;
    if (count == NULL || datatype == NULL || decode_datatype(replay, datatype->value) == MPI_DATATYPE_NULL)
        return status;
    PMPI_Type_size_x(decode_datatype(replay, datatype->value), &size);
    if (count->value < 0) /* part of an item */
        PMPI_Status_set_elements_x(status, MPI_BYTE, size + 1);
    else if (strstr(call->function->name, "elements") != NULL)
        PMPI_Status_set_elements_x(status, decode_datatype(replay, datatype->value), count->value);
    else
        PMPI_Status_set_elements_x(status, MPI_BYTE, wrapping_mul(count->value, (uint64_t)size));
    return status;
}
