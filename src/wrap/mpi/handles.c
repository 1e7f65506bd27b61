#include "wrap/mpi/handles.h"

struct handle_tables handles;

static struct handle *enter(enum handle_kind kind, uint64_t key, int64_t code)
{
    struct arena *arena = &handles.shared.arena;
    struct handle *handle = handles.free != 0 ? arena_at(arena, handles.free) : ARENA_NEW(arena, struct handle, 1);
    handles.free = handle->next_free;
    *handle = (struct handle){.code = code, .fact = -1, .holders = 1};
    table_put(arena, &handles.tables[kind], key, arena_ref(arena, handle));
    return handle;
}

/* Names that this MPI lacks or treats as aliases share a value. The first name keeps it. */
static void enter_predefined(enum handle_kind kind, struct constants constants)
{
    for (size_t i = 0; i < constants.count && shared_has_room(&handles.shared); i++)
        if (table_get(&handles.shared.arena, &handles.tables[kind], (uint64_t)constants.values[i]) == 0)
            enter(kind, (uint64_t)constants.values[i], -1 - (int64_t)i);
}

void handles_begin(bool threaded)
{
    shared_lock(&handles.shared);
#define ENTER_PREDEFINED(kind, list, type, prefix) enter_predefined(HANDLE_##kind, CONSTANTS(list));
    MPI_HANDLE_KINDS(ENTER_PREDEFINED)
    handles.shared.single_threaded = !threaded;
    shared_unlock(&handles.shared);
}

struct handle *handle_create(enum handle_kind kind, uint64_t key)
{
    struct arena *arena = &handles.shared.arena;
    shared_lock(&handles.shared);
    ref known = (ref)table_get(arena, &handles.tables[kind], key);
    struct handle *handle = NULL;
    if (known != 0) {
        handle = arena_at(arena, known);
        handle->holders++;
        handle->fact = -1; /* the handle may have been freed out of sight, and now be another object */
    } else if (shared_has_room(&handles.shared)) {
        handle = enter(kind, key, slots_take(arena, &handles.slots[kind]));
    }
    shared_unlock(&handles.shared);
    return handle;
}

void handle_free(enum handle_kind kind, uint64_t key)
{
    struct arena *arena = &handles.shared.arena;
    struct open_file *file = NULL;
    shared_lock(&handles.shared);
    ref known = (ref)table_get(arena, &handles.tables[kind], key);
    struct handle *handle = known == 0 ? NULL : arena_at(arena, known);
    if (handle != NULL && handle->code >= 0 && --handle->holders == 0) {
        file = handle->io.file;
        slots_return(arena, &handles.slots[kind], (uint32_t)handle->code);
        table_remove(arena, &handles.tables[kind], key);
        handle->next_free = handles.free;
        handles.free = known;
    }
    shared_unlock(&handles.shared);
    if (file != NULL)
        files_release(file);
}
