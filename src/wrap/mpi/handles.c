#include "wrap/mpi/handles.h"

#include "wrap/core/shared_tables.h"
#include "wrap/core/tracer.h"

struct handle_tables handles;

/* A program may make a datatype for each message. Only MPI_THREAD_MULTIPLE lets two threads do that at once, so
 * datatypes have an arena of their own, which otherwise needs no lock. */
static struct shared datatypes, others;

static struct {
    bool has_predefined;
    struct slots slots;
    struct vector entries; /* pointers, by slot */
} kinds[HANDLE_KINDS];

static struct shared *shared_of(enum handle_kind kind)
{
    return kind == HANDLE_datatype ? &datatypes : &others;
}

static bool needs_lock(enum handle_kind kind)
{
    return kind != HANDLE_datatype || tracer.mpi_has_threads;
}

/* Returns the position at which the key is, or would go. */
static uint32_t place_in(const struct handle_index *index, uint64_t key)
{
    uint32_t at = handle_home(index, key);
    while (index->items[at] != NULL && index->items[at]->key != key)
        at = (at + 1) & index->mask;
    return at;
}

/* The old index is left as it is, since other threads may be searching it. */
static struct handle_index *grown(struct arena *arena, const struct handle_index *old)
{
    size_t size = old == NULL ? 256 : 2 * ((size_t)old->mask + 1);
    struct handle_index *index = arena_array(arena, 1, sizeof *index + size * sizeof(void *));
    index->mask = (uint32_t)(size - 1);
    index->count = old == NULL ? 0 : old->count;
    for (size_t i = 0; old != NULL && i <= old->mask; i++)
        if (old->items[i] != NULL)
            index->items[place_in(index, old->items[i]->key)] = old->items[i];
    return index;
}

static bool is_full(const struct handle_index *index)
{
    return index == NULL || index->count >= index->mask / 2;
}

/* The handle replaces any other with the same key. */
static void enter(enum handle_kind kind, struct handle *handle, uint64_t key)
{
    struct handle_index *index = handles.indexes[kind];
    if (UNLIKELY(is_full(index)))
        handles.indexes[kind] = index = grown(&shared_of(kind)->arena, index);
    uint32_t at = place_in(index, key);
    SET_RELAXED(handle->key, key);
    SET_RELAXED(handle->fact, -1);
    handle->holders = 1;
    index->count += index->items[at] == NULL;
    SET_RELEASED(index->items[at], handle);
}

static void take_out(struct handle_index *index, const struct handle *handle)
{
    uint32_t hole = place_in(index, handle->key);
    if (index->items[hole] != handle)
        return;
    for (uint32_t at = (hole + 1) & index->mask; index->items[at] != NULL; at = (at + 1) & index->mask) {
        if (((at - handle_home(index, index->items[at]->key)) & index->mask) >= ((at - hole) & index->mask)) {
            SET_RELEASED(index->items[hole], index->items[at]);
            hole = at;
        }
    }
    SET_RELEASED(index->items[hole], NULL);
    index->count--;
}

/* Names that this MPI lacks or treats as aliases share a value. The first name keeps it. */
static void enter_predefined(enum handle_kind kind, struct constants constants)
{
    for (size_t i = 0; i < constants.count && shared_has_room(shared_of(kind)); i++) {
        if (handle_search(kind, (uint64_t)constants.values[i]) != NULL)
            continue;
        struct handle *handle = ARENA_NEW(&shared_of(kind)->arena, struct handle, 1);
        handle->code = -1 - (int64_t)i;
        enter(kind, handle, (uint64_t)constants.values[i]);
    }
}

static __attribute__((noinline)) void enter_all_predefined(enum handle_kind wanted)
{
    kinds[wanted].has_predefined = true;
#define ENTER_PREDEFINED(kind, list, type, prefix) \
    if (wanted == HANDLE_##kind)                   \
        enter_predefined(wanted, CONSTANTS(list));
    MPI_HANDLE_KINDS(ENTER_PREDEFINED)
}

/* Some calls come before MPI starts, so the first use enters the predefined handles. */
ALWAYS_INLINE void lock(enum handle_kind kind)
{
    if (needs_lock(kind))
        shared_lock(shared_of(kind));
    if (UNLIKELY(!kinds[kind].has_predefined))
        enter_all_predefined(kind);
}

ALWAYS_INLINE void unlock(enum handle_kind kind)
{
    shared_unlock(shared_of(kind));
}

ALWAYS_INLINE void count_change(enum handle_kind kind)
{
    if (needs_lock(kind))
        tracer.handle_changes++;
    else
        SET_RELAXED(tracer.handle_changes, RELAXED(tracer.handle_changes) + 1);
}

struct handle *handle_search_again(enum handle_kind kind, uint64_t key)
{
    lock(kind);
    struct handle *handle = handle_search(kind, key);
    unlock(kind);
    return handle;
}

/* Each slot keeps its entry for good. */
static struct handle *add_slot(enum handle_kind kind)
{
    struct arena *arena = &shared_of(kind)->arena;
    if (!shared_has_room(shared_of(kind)))
        return NULL;
    struct handle *handle = ARENA_NEW(arena, struct handle, 1);
    handle->code = slots_take(arena, &kinds[kind].slots);
    return *VECTOR_PUSH(arena, &kinds[kind].entries, struct handle *) = handle;
}

struct handle *handle_reserve(enum handle_kind kind)
{
    lock(kind);
    struct handle **entries = VECTOR_ITEMS(&shared_of(kind)->arena, &kinds[kind].entries, struct handle *);
    struct handle *handle =
        LIKELY(kinds[kind].slots.free > 0) ? entries[slots_reuse(&kinds[kind].slots)] : add_slot(kind);
    if (handle != NULL && kind != HANDLE_datatype)
        handle->io = (struct mpi_file){0};
    unlock(kind);
    return handle;
}

ALWAYS_INLINE void recycle(enum handle_kind kind, const struct handle *handle)
{
    if (handle != NULL)
        slots_return(&kinds[kind].slots, (uint32_t)handle->code);
}

void handle_unreserve(enum handle_kind kind, struct handle *reserved)
{
    lock(kind);
    recycle(kind, reserved);
    unlock(kind);
}

struct handle *handle_create(enum handle_kind kind, struct handle *reserved, uint64_t key)
{
    lock(kind);
    count_change(kind);
    struct handle *handle = handle_search(kind, key);
    if (handle != NULL && (handle->code < 0 || handle->holders > handle->leaving)) {
        handle->holders++;
        handle->fact = -1; /* the handle may have been freed unseen, and be another object now */
    } else if ((handle = !is_full(handles.indexes[kind]) || shared_has_room(shared_of(kind)) ? reserved : NULL) !=
               NULL) {
        enter(kind, handle, key);
    }
    if (handle != reserved)
        recycle(kind, reserved);
    unlock(kind);
    return handle;
}

struct handle *handle_begin_free(enum handle_kind kind, uint64_t key)
{
    lock(kind);
    struct handle *handle = handle_search(kind, key);
    if (handle != NULL)
        handle->leaving++;
    unlock(kind);
    return handle;
}

void handle_end_free(enum handle_kind kind, struct handle *handle, bool freed)
{
    struct open_file *file = NULL;
    if (handle == NULL)
        return;
    lock(kind);
    count_change(kind);
    handle->leaving--;
    if (freed && handle->code >= 0 && handle->holders > 0 && --handle->holders == 0) {
        file = handle->io.file;
        take_out(handles.indexes[kind], handle);
        recycle(kind, handle);
    }
    unlock(kind);
    if (file != NULL)
        open_file_release(file);
}
