#include "wrap/mpi/requests.h"

#include "format/edited_array.h"

#include <pthread.h>

/* In MPICH a message's handle becomes that of the request that receives it, so their keys must differ. */
#define MESSAGE_KEY(handle) (~HANDLE_KEY(handle))

#ifdef MPI_ABI_VERSION
static bool is_open_mpi;

static void ask_library_version(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    is_open_mpi = PMPI_Get_library_version(version, &(int){0}) == MPI_SUCCESS && strstr(version, "Open MPI") == version;
}

bool library_is_open_mpi(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ask_library_version);
    return is_open_mpi;
}
#endif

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

ALWAYS_INLINE void fill_list(const struct call *call, struct request_table *table, struct request_list *list, bool take)
{
    bool receives = false;
    int64_t turns = 0;
    for (int64_t i = 0, count = list->count; i < count; i++) {
        const MPI_Request *handle = &list->handles[i];
        struct listed listed = *handle == MPI_REQUEST_NULL ? (struct listed){NULL, CODE_NULL, 0}
                                                           : look_up(call, table, HANDLE_KEY(*handle), handle, take);
        list->requests[i] = listed.request;
        list->codes[i] = listed.code;
        turns |= list->turns[i] = listed.turn;
        if (listed.request != NULL)
            receives |= listed.request->posting.receives | (RELAXED(listed.request->events) != 0);
    }
    list->receives = receives;
    list->is_from_other_thread = turns != 0;
    list->is_taken = take;
}

static bool grow_list(struct request_table *table, struct request_list *list, size_t room)
{
    size_t each =
        sizeof(void *) + sizeof *list->codes + sizeof *list->turns + sizeof *list->spare + sizeof(MPI_Request);
    int64_t *memory = request_table_allocate(table, room * each);
    if (memory == NULL)
        return false;
    list->codes = memory;
    list->turns = list->codes + room;
    list->requests = (struct request **)(list->turns + room);
    list->spare = (MPI_Status *)(list->requests + room);
    list->given = (MPI_Request *)(list->spare + room);
    list->room = room;
    return true;
}

/* Nothing ever changes it. */
static struct request_list no_array = {.count = -1};

/* `list` is NULL for that of the call's depth. */
ALWAYS_INLINE struct request_list *capture(struct call *call, struct request_list *list, const MPI_Request *given,
                                           int count, bool take)
{
    if (UNLIKELY(count < 0 || (count > 0 && given == NULL)))
        return &no_array;
    call_expect_items(call, count);
    struct request_table *table = request_table_of(call);
    if (UNLIKELY(table == NULL)) {
        call_lose(call);
        return &no_array;
    }
    request_table_lock(table);
    list = list != NULL ? list : &table->lists[call->depth];
    if (LIKELY((size_t)count < list->room) || grow_list(table, list, 2 * ((size_t)count + 1))) {
        list->count = count;
        list->handles = given;
        fill_list(call, table, list, take);
    } else {
        list = &no_array;
    }
    request_table_unlock(table);
    if (UNLIKELY(list == &no_array))
        call_lose(call);
    return list;
}

struct request_list *capture_requests(struct call *call, const MPI_Request *given, int count, bool take)
{
    return capture(call, NULL, given, count, take);
}

struct request_list *capture_polled_requests(struct call *call, const MPI_Request *given, int count)
{
    if (tracer.mpi_has_threads || call->depth > 0)
        return capture_requests(call, given, count, true);
    struct request_list *list = recall_requests(call->thread, given, count);
    if (list != NULL) {
        call_expect_items(call, count / 8);
        return list;
    }
    list = capture(call, polled_list_of(given), given, count, true);
    if (list == &no_array)
        return list;
    for (int i = 0; i < count; i++)
        list->given[i] = given[i];
    list->thread = list->is_from_other_thread ? NULL : call->thread;
    list->changes = first_request_table.changes;
    list->serial = ++first_request_table.serials;
    return list;
}

ALWAYS_INLINE void put_turns(struct call *call, const int64_t *turns, int64_t count)
{
    put(call, count);
    for (int64_t i = 0; i < count; i++)
        put_item(call, 0, turns[i]);
    call_skip_columns(call, 1);
}

void put_request(struct call *call, const struct request_list *list)
{
    put(call, list->count == 1 ? list->codes[0] : CODE_UNKNOWN);
    put_turns(call, list->turns, list->is_from_other_thread);
}

void put_requests(struct call *call, const struct request_list *list)
{
    put(call, list->count);
    struct stream *stream = &call->thread->stream;
    struct column *items = call->column;
    for (int64_t i = 0, count = list->count; i < count; i++)
        stream_put(stream, items, list->codes[i]);
    call_skip_columns(call, 1);
    put_turns(call, list->turns, list->is_from_other_thread ? list->count : 0);
}

/* Returns NULL if memory ran out. */
static struct edited_array *grow_edited_array(const struct call *call, size_t length)
{
    struct request_table *table = request_table_of(call);
    if (table == NULL)
        return NULL;
    request_table_lock(table);
    struct edited_array *array = call->token->attachment;
    if (array == NULL)
        call->token->attachment = array = request_table_allocate(table, sizeof *array);
    if (array != NULL && shared_has_room(&table->shared) &&
        arena_ensure(&table->shared.arena, edited_bytes_needed(array, length)))
        edited_reserve(&table->shared.arena, array, length);
    request_table_unlock(table);
    return array != NULL && length <= array->room ? array : NULL;
}

void put_edited_requests(struct call *call, const struct request_list *list)
{
    struct edited_array *array = call->token->attachment;
    if (list->count >= 0 && UNLIKELY(array == NULL || (size_t)list->count > array->room) &&
        (array = grow_edited_array(call, (size_t)list->count)) == NULL)
        thread_lose_call(call->thread);
    edited_encode(array, &call->thread->stream, call->column, list->codes, array == NULL ? -1 : list->count);
    call_skip_columns(call, EDITED_COLUMNS);
    put_turns(call, list->turns, array != NULL && list->is_from_other_thread ? list->count : 0);
}

ALWAYS_INLINE bool is_freed(const struct request_list *list, int64_t index)
{
    return list->handles[index] == MPI_REQUEST_NULL && list->requests[index] != NULL;
}

bool freed_some_requests(const struct request_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        if (is_freed(list, i))
            return true;
    return false;
}

/* `status` is NULL if none of the call's requests needed one. */
ALWAYS_INLINE struct outcome outcome_of(const struct request *request, const MPI_Status *status)
{
    const struct posting *posting = &request->posting;
    struct outcome outcome = {STATUS_AS_POSTED, STATUS_AS_POSTED, STATUS_AS_POSTED};
    int cancelled = 0;
    if (UNLIKELY(RELAXED(request->events) != 0)) {
        if (RELAXED(request->events) & REQUEST_PEEKED)
            return request->peeked;
        if (status != NULL)
            PMPI_Test_cancelled(status, &cancelled);
    }
    if (UNLIKELY(cancelled)) {
        outcome.bytes = STATUS_CANCELLED;
    } else if (posting->receives && status != NULL && posting->source != MPI_PROC_NULL) {
        int64_t bytes = status_bytes(status);
        outcome.source = posting->source == MPI_ANY_SOURCE ? status->MPI_SOURCE : STATUS_AS_POSTED;
        outcome.tag = posting->tag == MPI_ANY_TAG ? status->MPI_TAG : STATUS_AS_POSTED;
        outcome.bytes = bytes == posting->bytes ? STATUS_AS_POSTED : bytes;
    }
    return outcome;
}

ALWAYS_INLINE void put_completion(struct stream *stream, struct column *columns, int64_t code, struct outcome outcome)
{
    stream_put(stream, &columns[0], code);
    stream_put(stream, &columns[1], outcome.source);
    stream_put(stream, &columns[2], outcome.tag);
    stream_put(stream, &columns[3], outcome.bytes);
}

/* A call that failed may not have stored its indices. */
ALWAYS_INLINE void put_rows(struct call *call, const struct request_list *list, int count, const int *indices,
                            const MPI_Status *statuses)
{
    struct stream *stream = &call->thread->stream;
    struct column *length = call->column;
    struct edited_array *array = indices != NULL && call->ok ? call->token->attachment : NULL;
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        int index = indices == NULL ? i : indices[i];
        struct request *request = index >= 0 && index < list->count ? list->requests[index] : NULL;
        if (request == NULL || !request->active || (UNLIKELY(!call->ok) && !is_freed(list, index)))
            continue;
        bool is_at_index =
            array != NULL && rows == i && array->length == (size_t)list->count && edited_can_finish(array, index);
        if (is_at_index)
            edited_finish(array, index);
        put_completion(stream, length + 1, is_at_index ? COMPLETED_AT_INDEX : request->slot,
                       outcome_of(request, list->receives ? &statuses[i] : NULL));
        request_move_on(call, request, false);
        rows++;
    }
    stream_put(stream, length, rows);
    call_skip_columns(call, 5);
}

void put_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                     const MPI_Status *statuses)
{
    if (indices == NULL)
        put_rows(call, list, count, NULL, statuses);
    else
        put_rows(call, list, count, indices, statuses);
}

void put_peeked_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                            const MPI_Status *statuses)
{
    struct stream *stream = &call->thread->stream;
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        int index = indices == NULL ? i : indices[i];
        struct request *request = index >= 0 && index < list->count ? list->requests[index] : NULL;
        if (request == NULL || !request->active)
            continue;
        struct outcome outcome = outcome_of(request, list->receives ? &statuses[i] : NULL);
        put_completion(stream, call->column + 1, request->slot, outcome);
        /* In MPICH 4.3 and 5.0 this call makes a persistent request inactive, so the next gets an empty status. */
        if (request->posting.persistent && !(RELAXED(request->events) & REQUEST_PEEKED)) {
            request->peeked = outcome;
            request->events |= REQUEST_PEEKED;
        }
        rows++;
    }
    stream_put(stream, call->column, rows);
    call_skip_columns(call, 5);
}

int64_t start_requests(const struct call *call, const struct request_list *list)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < list->count; i++) {
        if (list->requests[i] != NULL) {
            request_move_on(call, list->requests[i], true);
            bytes += list->requests[i]->posting.bytes;
        }
    }
    return bytes;
}

void cancel_requests(const struct request_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        if (list->requests[i] != NULL)
            list->requests[i]->events |= REQUEST_CANCELLED;
    if (!tracer.mpi_has_threads)
        first_request_table.changes++;
}

/* Returns the table that is now locked. */
static struct request_table *release(struct request_table *locked, struct request *request, bool freed)
{
    if (locked == NULL || locked != request->table) {
        if (locked != NULL)
            request_table_unlock(locked);
        request_table_lock(request->table);
    }
    request->taken = false;
    if (freed && request->home != NULL)
        request_table_remove(request);
    request->table->changes++;
    return request->table;
}

static void release_with_locks(const struct request_list *list)
{
    struct request_table *locked = NULL;
    for (int64_t i = 0; i < list->count; i++)
        if (list->requests[i] != NULL)
            locked = release(locked, list->requests[i], is_freed(list, i));
    if (locked != NULL)
        request_table_unlock(locked);
}

/* A recalled list does not mark its requests as taken, so a callback may have freed one of them already. */
ALWAYS_INLINE void forget_request(struct request_list *list, int64_t index)
{
    if (LIKELY(list->requests[index]->home != NULL))
        request_table_remove(list->requests[index]);
    list->requests[index] = NULL;
    list->codes[index] = CODE_NULL;
    list->given[index] = MPI_REQUEST_NULL;
}

void release_requests(struct request_list *list)
{
    if (UNLIKELY(tracer.mpi_has_threads) || list->count < 0) {
        release_with_locks(list);
        return;
    }
    const MPI_Request *now = list->handles, *given = list->given;
    int64_t count = list->count;
    bool has_freed = false;
    for (int64_t i = 0; list->is_taken && i < count; i++) {
        if (list->requests[i] == NULL)
            continue;
        list->requests[i]->taken = false;
        if (now[i] == MPI_REQUEST_NULL) {
            forget_request(list, i);
            has_freed = true;
        }
    }
    for (int64_t i = 0; !list->is_taken && i < count; i++) {
        if (UNLIKELY(now[i] != given[i]) && is_freed(list, i)) {
            forget_request(list, i);
            has_freed = true;
        }
    }
    list->is_taken = false;
    if (!has_freed)
        return;
    list->changes += list->changes == first_request_table.changes;
    list->serial = ++first_request_table.serials;
    first_request_table.changes++;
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
    put_turns(call, &message->turn, message->turn != 0);
}

void release_message(const struct call *call, const struct listed *message, const MPI_Message *handle)
{
    if (message->request != NULL)
        request_table_unlock(release(NULL, message->request, call->ok || *handle == MPI_MESSAGE_NULL));
}
