#include "wrap/core/library_objects.h"

#include "base/hash_table.h"
#include "wrap/core/exclusions.h"
#include "wrap/core/shared_tables.h"

static struct {
    struct shared shared;
    struct table table;
    struct slots slots;
    struct object *made, *free;
} objects;

static uint64_t key_of(const struct library *library, int64_t id)
{
    return hash_pair((uintptr_t)library, (uint64_t)id);
}

static struct object *find(uint64_t key)
{
    ref found = (ref)table_get(&objects.shared.arena, &objects.table, key);
    return found == 0 ? NULL : arena_at(&objects.shared.arena, found);
}

struct object *object_find(const struct library *library, int64_t id)
{
    shared_lock(&objects.shared);
    struct object *object = find(key_of(library, id));
    shared_unlock(&objects.shared);
    return object;
}

static void forget(struct object *object)
{
    if (object == NULL || object->library == NULL)
        return;
    table_remove(&objects.shared.arena, &objects.table, key_of(object->library, object->id));
    slots_return(&objects.slots, object->slot);
    open_file_release(object->file.path);
    open_file_release(object->name);
    object->library = NULL;
    object->next_free = objects.free;
    objects.free = object;
}

static struct object *take_unused(void)
{
    struct object *object = objects.free;
    if (object != NULL) {
        objects.free = object->next_free;
        return object;
    }
    object = ARENA_NEW(&objects.shared.arena, struct object, 1);
    object->next_made = objects.made;
    return objects.made = object;
}

static struct object *enter(const struct library *library, int64_t id, struct container file, struct open_file *name)
{
    struct arena *arena = &objects.shared.arena;
    forget(find(key_of(library, id)));
    if (!shared_has_room(&objects.shared))
        return NULL;
    struct object *object = take_unused();
    *object = (struct object){.library = library,
                              .id = id,
                              .slot = slots_take(arena, &objects.slots),
                              .file = file,
                              .name = name,
                              .type = -1,
                              .extent.rank = -1,
                              .layout = -1,
                              .chunk_rank = -1,
                              .record_dimension = -1,
                              .next_made = object->next_made};
    table_put(arena, &objects.table, key_of(library, id), arena_ref(arena, object));
    return object;
}

struct object *object_add(const struct library *library, int64_t id, const struct container *file, const char *name)
{
    struct container held = *file;
    struct open_file *own_name = open_file_create(name);
    if (own_name == NULL)
        return NULL;
    open_file_hold(held.path);
    shared_lock(&objects.shared);
    struct object *object = enter(library, id, held, own_name);
    shared_unlock(&objects.shared);
    if (object == NULL) {
        open_file_release(held.path);
        open_file_release(own_name);
    }
    return object;
}

struct object *object_add_in(const struct library *library, int64_t id, const char *file, enum layer layer,
                             const char *name)
{
    struct container container = {.path = open_file_create(file), .is_excluded = !is_path_recorded(file, layer)};
    if (container.path == NULL)
        return NULL;
    struct object *object = object_add(library, id, &container, name);
    if (object != NULL)
        object->file.slot = object->slot;
    open_file_release(container.path);
    return object;
}

void object_rename(struct object *object, const char *name)
{
    struct open_file *renamed = open_file_create(name);
    if (renamed == NULL)
        return;
    open_file_release(object->name);
    object->name = renamed;
}

void object_forget(struct object *object)
{
    shared_lock(&objects.shared);
    forget(object);
    shared_unlock(&objects.shared);
}

void objects_forget(const struct library *library, const struct open_file *file)
{
    shared_lock(&objects.shared);
    for (struct object *object = objects.made; object != NULL; object = object->next_made)
        if (object->library == library && (file == NULL || object->file.path == file))
            forget(object);
    shared_unlock(&objects.shared);
}

/* File descriptors fill the thread's cache of names from its start, so objects fill it from its end. */
static struct cached_name *cached_name_of(struct call *call, uint32_t slot, bool is_file)
{
    return &call->thread->names[NAME_CACHE - 1 - ((size_t)slot * 2 + is_file) % NAME_CACHE];
}

static void capture_cached(struct call *call, const struct open_file *name, struct cached_name *cached)
{
    if (UNLIKELY(cached->serial != name->serial) && call->wanted)
        capture_file_name(call, name, cached);
    call->names[call->name_count++] = cached->row;
}

void capture_container(struct call *call, const struct object *object)
{
    if (object == NULL) {
        call->paths[call->name_count++] = "";
        return;
    }
    call->wanted &= !object->file.is_excluded;
    capture_cached(call, object->file.path, cached_name_of(call, object->file.slot, true));
}

void capture_object_name(struct call *call, const struct object *object)
{
    if (object == NULL)
        call->paths[call->name_count++] = "";
    else
        capture_cached(call, object->name, cached_name_of(call, object->slot, false));
}

void capture_container_path(struct call *call, const char *path)
{
    int error = errno;
    call->wanted &= path[0] == '\0' || is_path_recorded(path, call->layer);
    call->paths[call->name_count++] = path;
    errno = error;
}

void capture_opened_object(struct call *call, const struct object *object)
{
    if (object == NULL || !call_is_recorded(call))
        return;
    call_add_paths(call);
    if (call->names[0].name != 0)
        *cached_name_of(call, object->file.slot, true) =
            (struct cached_name){object->file.path->serial, call->names[0]};
    if (call->name_count > 1 && call->names[1].name != 0)
        *cached_name_of(call, object->slot, false) = (struct cached_name){object->name->serial, call->names[1]};
}

void put_numbers(struct call *call, const int64_t *numbers, int64_t count)
{
    PUT_ARRAY(call, numbers, count, encode_int);
}

#define AS_PRESENCE(result, name, ...) present &= library->name != NULL;

static bool can_answer(const struct library *library, enum layer layer)
{
    bool present = true;
    if (layer == LAYER_HDF5) {
        HDF5_QUERIES(AS_PRESENCE)
    } else {
        PNETCDF_QUERIES(AS_PRESENCE)
    }
    return present;
}

bool library_is_traced(const struct library_target *target, enum layer layer)
{
    static const struct library *_Atomic last_checked;
    if (target->library == NULL || (tracer_is_recording() && !tracer_records(layer)))
        return false;
    if (UNLIKELY(target->library != last_checked)) {
        if (!can_answer(target->library, layer))
            return false;
        last_checked = target->library;
    }
    return true;
}
