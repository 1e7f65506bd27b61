/* Converts a trace's modules and call sites to the rondo_module and rondo_site of the public interface. */
#include "format/reader/open_trace.h"

static const rondo_module *module_of(struct arena *arena, struct slice bytes, size_t index)
{
    rondo_module *module = ARENA_NEW(arena, rondo_module, 1);
    const char *path = arena_string(arena, bytes.data, bytes.size);
    size_t before_id = smaller(strlen(path) + 1, bytes.size);
    *module = (rondo_module){index, path, (const unsigned char *)path + before_id, bytes.size - before_id};
    return module;
}

void trace_describe_sites(rondo_trace *trace)
{
    struct arena *arena = &trace->arena;
    const void **described = trace->described = arena_array(arena, trace->calls.entity_count, sizeof(void *));
    for (size_t e = 0; e < trace->calls.entity_count; e++) {
        const struct entity *entity = &trace->calls.entities[e];
        if (entity->type == ENTITY_MODULE)
            described[e] = module_of(arena, entity->bytes, e);
        if (entity->type != ENTITY_SITE)
            continue;
        rondo_frame *frames = ARENA_NEW(arena, rondo_frame, entity->ref_count);
        struct input offsets = input_of(arena, entity->bytes);
        for (size_t r = 0; r < entity->ref_count; r++)
            frames[r] = (rondo_frame){described[entity->refs[r]], read_unsigned(&offsets)};
        described[e] = arena_copy(arena, &(rondo_site){e, entity->ref_count, frames}, sizeof(rondo_site));
    }
}

size_t rondo_index_count(const rondo_trace *trace)
{
    return trace->calls.entity_count;
}
