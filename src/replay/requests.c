#include "replay/requests.h"

#include "replay/buffers.h"

struct request {
    bool bound;
    MPI_Request handle;
    struct region buffer; /* kept for the slot's next receive */
    uint64_t completing;  /* 1 + the position of the call that is about to complete it */
};

static struct request *request_in(struct replay *replay, int64_t slot)
{
    struct request *request = replay_slot(replay, &replay->requests, slot, sizeof *request);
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
    if (has_role(replay->call, "receive") || has_role(replay->call, "read")) {
        struct region spare = request->buffer;
        request->buffer = replay->buffers[BUFFER_PENDING];
        replay->buffers[BUFFER_PENDING] = spare;
    }
}

MPI_Request *replay_gather_requests(struct replay *replay, const int64_t *slots, int64_t count)
{
    MPI_Request *handles = ARENA_NEW(&replay->call_arena, MPI_Request, count < 0 ? 0 : (size_t)count);
    for (int64_t i = 0; i < count; i++)
        handles[i] = slots[i] < 0 ? MPI_REQUEST_NULL : request_in(replay, slots[i])->handle;
    replay->gathered.slots = slots;
    replay->gathered.handles = handles;
    replay->gathered.count = count;
    return handles;
}

void replay_scatter_requests(struct replay *replay)
{
    bool freed = strcmp(replay->call->function->name, "MPI_Request_free") == 0;
    for (int64_t i = 0; i < replay->gathered.count; i++) {
        if (replay->gathered.slots[i] < 0)
            continue;
        struct request *request = request_in(replay, replay->gathered.slots[i]);
        request->handle = replay->gathered.handles[i];
        /* A freed receive may fill its buffer at any later time. */
        if (freed)
            request->buffer = (struct region){NULL, 0};
    }
}

void replay_await(struct replay *replay, const rondo_arg *completions, bool choose)
{
    if (!choose && !has_role(replay->call, "test"))
        return;
    for (int64_t i = 0; i < completions->value; i++) {
        struct request *request = request_in(replay, completions->items[i * COMPLETED_WIDTH + COMPLETED_SLOT]);
        request->completing = 1 + replay->position;
        for (int done = 0; !done && request->handle != MPI_REQUEST_NULL;)
            if (PMPI_Request_get_status(request->handle, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
                break;
    }
    if (!choose)
        return;
    int64_t *slots = ARENA_NEW(&replay->call_arena, int64_t, (size_t)replay->gathered.count + 1);
    for (int64_t i = 0; i < replay->gathered.count; i++) {
        slots[i] = replay->gathered.slots[i];
        if (slots[i] >= 0 && request_in(replay, slots[i])->completing != 1 + replay->position) {
            slots[i] = CODE_NULL;
            replay->gathered.handles[i] = MPI_REQUEST_NULL;
        }
    }
    replay->gathered.slots = slots;
}

void replay_match(const int64_t *status, int *source, int *tag)
{
    if (status[MATCH_SOURCE] >= 0)
        *source = (int)status[MATCH_SOURCE];
    if (status[MATCH_TAG] >= 0)
        *tag = (int)status[MATCH_TAG];
}
