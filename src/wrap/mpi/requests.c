#include "wrap/mpi/requests.h"

/* In MPICH a message's handle becomes that of the request that receives it, so their keys must differ. */
#define MESSAGE_KEY(handle) (~HANDLE_KEY(handle))

static void move_on(const struct call *call, struct request *request, bool active)
{
    request->active = active;
    request->turn++;
    request->mover = call->thread;
    SET_RELAXED(request->cancelled, false);
}

static int64_t add_request(const struct call *call, uint64_t key, const void *home, struct posting posting)
{
    struct request_table *table = request_table_of(call);
    if (table == NULL)
        return CODE_UNKNOWN;
    request_table_lock(table);
    struct request *request = request_table_add(table, call->token, key, home);
    if (request != NULL) {
        request->posting = posting;
        move_on(call, request, !posting.persistent);
    }
    request_table_unlock(table);
    return request == NULL ? CODE_UNKNOWN : request->slot;
}

void put_new_request(struct call *call, const MPI_Request *handle, struct posting posting)
{
    put(call, !call->ok                     ? CODE_UNKNOWN
              : *handle == MPI_REQUEST_NULL ? CODE_NULL
                                            : add_request(call, HANDLE_KEY(*handle), handle, posting));
}

/* Returns CODE_UNKNOWN for a message that is not predefined. */
static int64_t predefined_message(MPI_Message message)
{
    return message == MPI_MESSAGE_NULL ? CODE_NULL : message == MPI_MESSAGE_NO_PROC ? CODE_NULL - 1 : CODE_UNKNOWN;
}

void put_new_message(struct call *call, const MPI_Message *handle, bool found)
{
    int64_t code = found ? predefined_message(*handle) : CODE_NULL;
    put(call, code != CODE_UNKNOWN ? code : add_request(call, MESSAGE_KEY(*handle), handle, (struct posting){0}));
}

/* The request's table must be locked. */
ALWAYS_INLINE struct listed listed_of(const struct call *call, struct request *request)
{
    if (request == NULL)
        return (struct listed){NULL, CODE_UNKNOWN, 0};
    return (struct listed){request, request->slot, request->mover == call->thread ? 0 : request->turn};
}

/* The thread's own table is locked before and after this, but not during it. Holding two locks could deadlock. */
static struct listed look_elsewhere(const struct call *call, struct request_table *own, uint64_t key, const void *home,
                                    bool take)
{
    request_table_unlock(own);
    struct listed listed = listed_of(call, request_tables_find(own, key, home, take));
    if (listed.request != NULL)
        request_table_unlock(listed.request->table);
    request_table_lock(own);
    return listed;
}

ALWAYS_INLINE struct listed look_up(const struct call *call, struct request_table *own, uint64_t key, const void *home,
                                    bool take)
{
    struct request *request = request_table_find(own, key, home, take);
    return LIKELY(request != NULL) ? listed_of(call, request) : look_elsewhere(call, own, key, home, take);
}

static void fill_list(const struct call *call, struct request_table *table, struct request_list *list, bool take)
{
    for (int64_t i = 0; i < list->count; i++) {
        const MPI_Request *handle = &list->handles[i];
        struct listed *listed = &list->items[i];
        *listed = *handle == MPI_REQUEST_NULL ? (struct listed){NULL, CODE_NULL, 0}
                                              : look_up(call, table, HANDLE_KEY(*handle), handle, take);
        list->is_from_other_thread |= listed->turn != 0;
        list->receives |=
            listed->request != NULL && (listed->request->posting.receives || RELAXED(listed->request->cancelled));
    }
}

struct request_list capture_requests(struct call *call, const MPI_Request *handles_given, int count, bool take)
{
    struct request_list list = {.count = -1, .handles = handles_given};
    if (count < 0 || (count > 0 && handles_given == NULL))
        return list;
    struct request_table *table = request_table_of(call);
    if (table != NULL) {
        request_table_lock(table);
        list.items =
            request_table_scratch(table, call->depth, ((size_t)count + 1) * (sizeof *list.items + sizeof *list.spare));
        if (list.items != NULL) {
            list.count = count;
            list.spare = (MPI_Status *)(list.items + count);
            fill_list(call, table, &list, take);
        }
        request_table_unlock(table);
    }
    if (list.items == NULL)
        call_lose(call);
    return list;
}

ALWAYS_INLINE void put_turns(struct call *call, const struct listed *items, int64_t count)
{
    put(call, count);
    for (int64_t i = 0; i < count; i++)
        put_item(call, 0, items[i].turn);
    call_skip_columns(call, 1);
}

void put_request(struct call *call, const struct request_list *list)
{
    put(call, list->count == 1 ? list->items[0].code : CODE_UNKNOWN);
    put_turns(call, list->items, list->is_from_other_thread);
}

void put_requests(struct call *call, const struct request_list *list)
{
    put(call, list->count);
    for (int64_t i = 0; i < list->count; i++)
        put_item(call, 0, list->items[i].code);
    call_skip_columns(call, 1);
    put_turns(call, list->items, list->is_from_other_thread ? list->count : 0);
}

static bool is_freed(const struct request_list *list, int64_t index)
{
    return list->items[index].request != NULL && list->handles[index] == MPI_REQUEST_NULL;
}

bool freed_some_requests(const struct request_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        if (is_freed(list, i))
            return true;
    return false;
}

/* `status` is NULL if none of the call's requests needed one. */
ALWAYS_INLINE void put_completion(struct call *call, const struct request *request, const MPI_Status *status)
{
    int cancelled = 0;
    if (UNLIKELY(RELAXED(request->cancelled)) && status != NULL)
        PMPI_Test_cancelled(status, &cancelled);
    const struct posting *posting = &request->posting;
    bool matched = posting->receives && status != NULL && !cancelled && posting->source != MPI_PROC_NULL;
    int64_t bytes = matched ? status_bytes(status) : posting->bytes;
    put_item(call, 0, request->slot);
    put_item(call, 1, matched && posting->source == MPI_ANY_SOURCE ? status->MPI_SOURCE : STATUS_AS_POSTED);
    put_item(call, 2, matched && posting->tag == MPI_ANY_TAG ? status->MPI_TAG : STATUS_AS_POSTED);
    put_item(call, 3, cancelled ? STATUS_CANCELLED : bytes == posting->bytes ? STATUS_AS_POSTED : bytes);
}

void put_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                     const MPI_Status *statuses)
{
    struct column *length = call->column++;
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        int index = indices == NULL ? i : indices[i];
        struct request *request = index >= 0 && index < list->count ? list->items[index].request : NULL;
        if (request != NULL && request->active && (call->ok || is_freed(list, index))) {
            put_completion(call, request, list->receives ? &statuses[i] : NULL);
            move_on(call, request, false);
            rows++;
        }
    }
    stream_put(&call->thread->stream, length, rows);
    call_skip_columns(call, 4);
}

void put_peeked_completion(struct call *call, const struct request_list *list, bool done, const MPI_Status *status)
{
    const struct request *request = done && list->count == 1 ? list->items[0].request : NULL;
    bool has_row = request != NULL && request->active;
    put(call, has_row);
    if (has_row)
        put_completion(call, request, list->receives ? status : NULL);
    call_skip_columns(call, 4);
}

int64_t start_requests(const struct call *call, const struct request_list *list)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < list->count; i++) {
        if (list->items[i].request != NULL) {
            move_on(call, list->items[i].request, true);
            bytes += list->items[i].request->posting.bytes;
        }
    }
    return bytes;
}

void cancel_requests(const struct request_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        if (list->items[i].request != NULL)
            list->items[i].request->cancelled = true;
}

/* Returns the table that is now locked. */
ALWAYS_INLINE struct request_table *release(struct request_table *locked, struct request *request, bool freed)
{
    if (locked != request->table) {
        if (locked != NULL)
            request_table_unlock(locked);
        request_table_lock(request->table);
    }
    request->taken = false;
    if (freed)
        request_table_remove(request);
    return request->table;
}

void release_requests(const struct request_list *list)
{
    struct request_table *locked = NULL;
    for (int64_t i = 0; i < list->count; i++)
        if (list->items[i].request != NULL)
            locked = release(locked, list->items[i].request, is_freed(list, i));
    if (locked != NULL)
        request_table_unlock(locked);
}

struct listed capture_message(struct call *call, const MPI_Message *handle)
{
    struct listed listed = {NULL, handle == NULL ? CODE_NULL : predefined_message(*handle), 0};
    struct request_table *table = handle != NULL && listed.code == CODE_UNKNOWN ? request_table_of(call) : NULL;
    if (table != NULL) {
        request_table_lock(table);
        listed = look_up(call, table, MESSAGE_KEY(*handle), handle, true);
        request_table_unlock(table);
    }
    return listed;
}

void put_message(struct call *call, const struct listed *message)
{
    put(call, message->code);
    put_turns(call, message, message->turn != 0);
}

void release_message(const struct call *call, const struct listed *message, const MPI_Message *handle)
{
    if (message->request != NULL)
        request_table_unlock(release(NULL, message->request, call->ok || *handle == MPI_MESSAGE_NULL));
}
