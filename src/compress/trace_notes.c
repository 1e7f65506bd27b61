#include "compress/trace_notes.h"

#include "compress/merge.h"

static void add_notes(struct arena *arena, struct contents *contents, void *context)
{
    struct slice notes = *(const struct slice *)context;
    struct calls_section *part = &contents->part;
    part->entities = memcpy(ARENA_NEW(arena, struct entity, part->entity_count + notes.size), part->entities,
                            part->entity_count * sizeof *part->entities);
    for (struct input input = input_of(arena, notes); input.at < input.end;) {
        struct entity note = {ENTITY_NOTE, read_slice(&input), .refs = ARENA_NEW(arena, uint32_t, 1)};
        size_t known = 0;
        while (known < part->entity_count && !entity_equal(&part->entities[known], &note))
            known++;
        if (known == part->entity_count)
            part->entities[part->entity_count++] = note;
    }
}

struct blob bundle_with_notes(struct blob streams, struct slice notes)
{
    struct blob noted = notes.size == 0 ? NO_BUNDLE : bundle_edit(streams, add_notes, &notes);
    if (noted.data == NULL)
        return streams;
    blob_free(streams);
    return noted;
}
