#include "compress/trace_notes.h"

#include "compress/merge.h"

static struct blob try_to_add(struct arena *arena, struct blob streams, struct slice notes)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return NO_BUNDLE;
    struct contents contents = contents_of_bundle(arena, streams);
    struct calls_section *part = &contents.part;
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
    return bundle_of_contents(arena, &contents);
}

struct blob bundle_with_notes(struct blob streams, struct slice notes)
{
    struct arena arena;
    if (streams.data == NULL || notes.size == 0 || !arena_borrow(&arena))
        return streams;
    struct blob noted = try_to_add(&arena, streams, notes);
    arena_give_back(&arena);
    if (noted.data == NULL)
        return streams;
    blob_free(streams);
    return noted;
}
