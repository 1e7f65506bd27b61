#include "wrap/mpi/handles.h"

#include "wrap/core/shared_tables.h"
#include "wrap/core/tracer.h"

struct handle_tables handles;

static struct {
    struct shared shared;
    bool has_predefined;
    struct slots slots[HANDLE_KINDS];
    struct handle *free[HANDLE_KINDS];
} state;

/* Returns the position at which the key is, or would go. */
static uint32_t place_in(const struct handle_index *index, uint64_t key)
{
    uint32_t at = handle_home(index, key);
    while (index->items[at] != NULL && index->items[at]->key != key)
        at = (at + 1) & index->mask;
    return at;
}

/* The old index is left as it is, since other threads may be searching it. */
static struct handle_index *grown(const struct handle_index *old)
{
    size_t size = old == NULL ? 256 : 2 * ((size_t)old->mask + 1);
    struct handle_index *index = arena_array(&state.shared.arena, 1, sizeof *index + size * sizeof(void *));
    index->mask = (uint32_t)(size - 1);
    index->count = old == NULL ? 0 : old->count;
    for (size_t i = 0; old != NULL && i <= old->mask; i++)
        if (old->items[i] != NULL)
            index->items[place_in(index, old->items[i]->key)] = old->items[i];
    return index;
}

/* The handle replaces any other with the same key. */
static void enter(enum handle_kind kind, struct handle *handle, uint64_t key)
{
    struct handle_index *index = handles.indexes[kind];
    if (index == NULL || index->count >= index->mask / 2)
        handles.indexes[kind] = index = grown(index);
    uint32_t at = place_in(index, key);
    handle->key = key;
    handle->fact = -1;
    handle->holders = 1;
    index->count += index->items[at] == NULL;
    index->items[at] = handle;
}

static void take_out(struct handle_index *index, const struct handle *handle)
{
    uint32_t hole = place_in(index, handle->key);
    if (index->items[hole] != handle)
        return;
    for (uint32_t at = (hole + 1) & index->mask; index->items[at] != NULL; at = (at + 1) & index->mask) {
        if (((at - handle_home(index, index->items[at]->key)) & index->mask) >= ((at - hole) & index->mask)) {
            index->items[hole] = index->items[at];
            hole = at;
        }
    }
    index->items[hole] = NULL;
    index->count--;
}

/* Names that this MPI lacks or treats as aliases share a value. The first name keeps it. */
static void enter_predefined(enum handle_kind kind, struct constants constants)
{
    for (size_t i = 0; i < constants.count && shared_has_room(&state.shared); i++) {
        if (handle_search(kind, (uint64_t)constants.values[i]) != NULL)
            continue;
        struct handle *handle = ARENA_NEW(&state.shared.arena, struct handle, 1);
        handle->code = -1 - (int64_t)i;
        enter(kind, handle, (uint64_t)constants.values[i]);
    }
}

/* Some calls come before MPI starts, so the first use enters the predefined handles. */
static void lock(void)
{
    shared_lock(&state.shared);
    if (LIKELY(state.has_predefined))
        return;
    state.has_predefined = true;
#define ENTER_PREDEFINED(kind, list, type, prefix) enter_predefined(HANDLE_##kind, CONSTANTS(list));
    MPI_HANDLE_KINDS(ENTER_PREDEFINED)
}

struct handle *handle_search_again(enum handle_kind kind, uint64_t key)
{
    lock();
    struct handle *handle = handle_search(kind, key);
    shared_unlock(&state.shared);
    return handle;
}

struct handle *handle_reserve(enum handle_kind kind)
{
    struct handle *handle = NULL;
    lock();
    if (shared_has_room(&state.shared)) {
        handle = state.free[kind] != NULL ? state.free[kind] : ARENA_NEW(&state.shared.arena, struct handle, 1);
        state.free[kind] = handle->next_free;
        handle->code = slots_take(&state.shared.arena, &state.slots[kind]);
        handle->io = (struct mpi_file){0};
    }
    shared_unlock(&state.shared);
    return handle;
}

static void recycle(enum handle_kind kind, struct handle *handle)
{
    if (handle == NULL)
        return;
    slots_return(&state.slots[kind], (uint32_t)handle->code);
    handle->next_free = state.free[kind];
    state.free[kind] = handle;
}

void handle_unreserve(enum handle_kind kind, struct handle *reserved)
{
    lock();
    recycle(kind, reserved);
    shared_unlock(&state.shared);
}

struct handle *handle_create(enum handle_kind kind, struct handle *reserved, uint64_t key)
{
    lock();
    tracer.handle_changes++;
    struct handle *handle = handle_search(kind, key);
    if (handle != NULL && (handle->code < 0 || handle->holders > handle->leaving)) {
        handle->holders++;
        handle->fact = -1; /* the handle may have been freed unseen, and be another object now */
    } else if ((handle = shared_has_room(&state.shared) ? reserved : NULL) != NULL) {
        enter(kind, handle, key);
    }
    if (handle != reserved)
        recycle(kind, reserved);
    shared_unlock(&state.shared);
    return handle;
}

struct handle *handle_begin_free(enum handle_kind kind, uint64_t key)
{
    lock();
    struct handle *handle = handle_search(kind, key);
    if (handle != NULL)
        handle->leaving++;
    shared_unlock(&state.shared);
    return handle;
}

void handle_end_free(enum handle_kind kind, struct handle *handle, bool freed)
{
    struct open_file *file = NULL;
    if (handle == NULL)
        return;
    lock();
    tracer.handle_changes++;
    handle->leaving--;
    if (freed && handle->code >= 0 && handle->holders > 0 && --handle->holders == 0) {
        file = handle->io.file;
        take_out(handles.indexes[kind], handle);
        recycle(kind, handle);
    }
    shared_unlock(&state.shared);
    if (file != NULL)
        open_file_release(file);
}
