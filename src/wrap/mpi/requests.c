#include "wrap/mpi/requests.h"

struct pool {
    struct slots free;
    struct vector requests; /* refs, by their number in the pool */
};

struct request {
    int64_t slot, bytes;
    uint64_t key;
    const MPI_Request *home;
    struct posting posting;
    bool active, cancelled, taken; /* taken: by an entry of the list that is being completed */
    ref pool;
    uint32_t number;
    ref older, newer; /* a ring of those with the same handle */
};

static struct {
    struct table pools;  /* by token */
    struct table oldest; /* by handle */
    struct table homes;  /* by address, for those that share a handle */
    int64_t slot_count;
} state;

static struct arena *const ARENA = &handles.shared.arena;

static struct request *request_at(uint64_t where)
{
    return where == 0 ? NULL : arena_at(ARENA, (ref)where);
}

static struct request *take_from_pool(const struct token *token)
{
    ref known = (ref)table_get(ARENA, &state.pools, (uintptr_t)token);
    struct pool *pool = known != 0 ? arena_at(ARENA, known) : ARENA_NEW(ARENA, struct pool, 1);
    if (known == 0)
        table_put(ARENA, &state.pools, (uintptr_t)token, arena_ref(ARENA, pool));
    uint32_t number = slots_take(ARENA, &pool->free);
    if (number == pool->requests.count) {
        struct request *request = ARENA_NEW(ARENA, struct request, 1);
        *request = (struct request){.slot = state.slot_count++, .pool = arena_ref(ARENA, pool), .number = number};
        *VECTOR_PUSH(ARENA, &pool->requests, ref) = arena_ref(ARENA, request);
    }
    return arena_at(ARENA, VECTOR_ITEMS(ARENA, &pool->requests, ref)[number]);
}

static void link_request(struct request *request)
{
    ref self = arena_ref(ARENA, request), first = (ref)table_get(ARENA, &state.oldest, request->key);
    if (first == 0) {
        request->older = request->newer = self;
        table_put(ARENA, &state.oldest, request->key, self);
        return;
    }
    struct request *oldest = arena_at(ARENA, first), *newest = arena_at(ARENA, oldest->older);
    request->newer = first;
    request->older = oldest->older;
    newest->newer = oldest->older = self;
    table_put(ARENA, &state.homes, (uintptr_t)request->home, self);
}

static void unlink_request(struct request *request)
{
    ref self = arena_ref(ARENA, request);
    if (state.homes.count > 0 && table_get(ARENA, &state.homes, (uintptr_t)request->home) == self)
        table_remove(ARENA, &state.homes, (uintptr_t)request->home);
    if (request->newer == self) {
        table_remove(ARENA, &state.oldest, request->key);
    } else {
        ((struct request *)arena_at(ARENA, request->older))->newer = request->newer;
        ((struct request *)arena_at(ARENA, request->newer))->older = request->older;
        if (table_get(ARENA, &state.oldest, request->key) == self)
            table_replace(ARENA, &state.oldest, request->key, request->newer);
    }
    slots_return(ARENA, &((struct pool *)arena_at(ARENA, request->pool))->free, request->number);
}

void put_new_request(struct call *call, const MPI_Request *handle, struct posting posting)
{
    int64_t slot = call->ok && *handle == MPI_REQUEST_NULL ? CODE_NULL : CODE_UNKNOWN;
    shared_lock(&handles.shared);
    if (call->ok && slot != CODE_NULL && shared_has_room(&handles.shared)) {
        struct request *request = take_from_pool(call->token);
        request->key = HANDLE_KEY(*handle);
        request->home = handle;
        request->bytes = call->bytes;
        request->posting = posting;
        request->active = !posting.persistent;
        request->cancelled = request->taken = false;
        link_request(request);
        slot = request->slot;
    }
    shared_unlock(&handles.shared);
    put(call, slot);
}

static struct request *take_request(const MPI_Request *handle)
{
    uint64_t key = HANDLE_KEY(*handle);
    struct request *oldest = request_at(table_get(ARENA, &state.oldest, key)), *request = oldest;
    if (oldest == NULL)
        return NULL;
    if (oldest->newer != arena_ref(ARENA, oldest)) {
        request = request_at(table_get(ARENA, &state.homes, (uintptr_t)handle));
        if (request == NULL || request->key != key || request->taken) {
            request = oldest;
            /* Turning the ring leaves the next oldest first, so a long list is not searched again for each entry. */
            while (request->taken && request->newer != arena_ref(ARENA, oldest))
                request = arena_at(ARENA, request->newer);
            table_replace(ARENA, &state.oldest, key, request->newer);
        }
    }
    if (request->taken)
        return NULL;
    request->taken = true;
    return request;
}

struct request_list capture_requests(struct call *call, const MPI_Request *handles_given, int count)
{
    struct request_list list = {.count = -1, .handles = handles_given};
    size_t each = sizeof(void *) + sizeof(MPI_Status) + sizeof(MPI_Request);
    if (count < 0 || (count > 0 && handles_given == NULL))
        return list;
    list.requests = thread_scratch(call->thread, ((size_t)count + 1) * each);
    if (list.requests == NULL) {
        call_lose(call);
        return list;
    }
    list.count = count;
    list.before = (MPI_Request *)(list.requests + count);
    list.spare = (MPI_Status *)(list.before + count);
    shared_lock(&handles.shared);
    for (int i = 0; i < count; i++) {
        list.before[i] = handles_given[i];
        list.requests[i] = handles_given[i] == MPI_REQUEST_NULL ? NULL : take_request(&handles_given[i]);
        list.receives |=
            list.requests[i] != NULL && (list.requests[i]->posting.receives || list.requests[i]->cancelled);
    }
    shared_unlock(&handles.shared);
    return list;
}

static int64_t slot_in(const struct request_list *list, int64_t index)
{
    if (list->requests[index] != NULL)
        return list->requests[index]->slot;
    return list->before[index] == MPI_REQUEST_NULL ? CODE_NULL : CODE_UNKNOWN;
}

void put_request(struct call *call, const struct request_list *list)
{
    put(call, list->count == 1 ? slot_in(list, 0) : CODE_UNKNOWN);
}

void put_requests(struct call *call, const struct request_list *list)
{
    put(call, list->count);
    for (int64_t i = 0; i < list->count; i++)
        put_item(call, 0, slot_in(list, i));
    call_skip_columns(call, 1);
}

static void put_completion(struct call *call, struct request *request, const MPI_Status *status)
{
    int cancelled = 0;
    if (request->cancelled)
        PMPI_Test_cancelled(status, &cancelled);
    const struct posting *posting = &request->posting;
    bool matched = posting->receives && !cancelled && posting->source != MPI_PROC_NULL;
    int64_t bytes = matched ? status_bytes(status) : request->bytes;
    put_item(call, 0, request->slot);
    put_item(call, 1, matched && posting->source == MPI_ANY_SOURCE ? status->MPI_SOURCE : STATUS_AS_POSTED);
    put_item(call, 2, matched && posting->tag == MPI_ANY_TAG ? status->MPI_TAG : STATUS_AS_POSTED);
    put_item(call, 3, cancelled ? STATUS_CANCELLED : bytes == request->bytes ? STATUS_AS_POSTED : bytes);
    request->active = request->cancelled = false;
}

void put_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                     const MPI_Status *statuses)
{
    struct column *length = call->column++;
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        int index = indices == NULL ? i : indices[i];
        struct request *request = index >= 0 && index < list->count ? list->requests[index] : NULL;
        if (request != NULL && request->active) {
            put_completion(call, request, list->receives ? &statuses[i] : list->spare);
            rows++;
        }
    }
    stream_put(&call->thread->stream, length, rows);
    call_skip_columns(call, 4);
}

int64_t start_requests(const struct request_list *list)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < list->count; i++) {
        if (list->requests[i] != NULL) {
            list->requests[i]->active = true;
            bytes += list->requests[i]->bytes;
        }
    }
    return bytes;
}

void cancel_requests(const struct request_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        if (list->requests[i] != NULL)
            list->requests[i]->cancelled = true;
}

void release_requests(const struct request_list *list)
{
    shared_lock(&handles.shared);
    for (int64_t i = 0; i < list->count; i++) {
        if (list->requests[i] == NULL)
            continue;
        list->requests[i]->taken = false;
        if (list->handles[i] == MPI_REQUEST_NULL)
            unlink_request(list->requests[i]);
    }
    shared_unlock(&handles.shared);
}
