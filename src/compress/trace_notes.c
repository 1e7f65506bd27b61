#include "compress/trace_notes.h"

#include "compress/merge.h"

void section_add_notes(struct arena *arena, struct calls_section *section, struct slice notes)
{
    section->entities = memcpy(ARENA_NEW(arena, struct entity, section->entity_count + notes.size), section->entities,
                               section->entity_count * sizeof *section->entities);
    for (struct input input = input_of(arena, notes); input.at < input.end;) {
        struct entity note = {ENTITY_NOTE, read_slice(&input), .refs = ARENA_NEW(arena, uint32_t, 1)};
        size_t known = 0;
        while (known < section->entity_count && !entity_equal(&section->entities[known], &note))
            known++;
        if (known == section->entity_count)
            section->entities[section->entity_count++] = note;
    }
}

static void add_notes(struct arena *arena, struct contents *contents, void *notes)
{
    section_add_notes(arena, &contents->calls, *(const struct slice *)notes);
}

struct blob bundle_with_notes(struct blob streams, struct slice notes)
{
    return bundle_extend(streams, add_notes, notes);
}
