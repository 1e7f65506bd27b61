#include "compress/calls_section.h"

#include "compress/stream_field.h"

bool entity_equal(const struct entity *a, const struct entity *b)
{
    return a->type == b->type && slice_equal(a->bytes, b->bytes) && a->field_count == b->field_count &&
           a->ref_count == b->ref_count && memcmp(a->refs, b->refs, a->ref_count * sizeof *a->refs) == 0;
}

/* Entities come first and fields after them, which keeps like bytes together for zstd. */
void calls_section_write(const struct calls_section *section, bool final, struct buffer *out)
{
    write_unsigned(out, section->streams);
    write_unsigned(out, section->calls);
    write_unsigned(out, section->lost);
    write_unsigned(out, section->skipped);
    write_unsigned(out, section->entity_count);
    for (size_t e = 0; e < section->entity_count; e++) {
        const struct entity *entity = &section->entities[e];
        write_unsigned(out, entity->type);
        write_slice(out, entity->bytes);
        write_unsigned(out, entity->field_count);
        write_unsigned(out, entity->ref_count);
        int64_t previous = (int64_t)e;
        for (size_t r = 0; r < entity->ref_count; r++) {
            write_signed(out, entity->refs[r] - previous);
            previous = entity->refs[r];
        }
    }
    for (const struct entity *entity = section->entities; entity < section->entities + section->entity_count; entity++)
        for (size_t f = 0; f < entity->field_count; f++)
            field_write(&entity->fields[f], final, out);
}

static void read_entity(struct input *input, size_t index, struct entity *entity)
{
    entity->type = (enum entity_type)read_below(input, ENTITY_TYPES);
    entity->bytes = read_slice(input);
    entity->field_count = read_count(input);
    entity->ref_count = read_count(input);
    entity->refs = ARENA_NEW(input->arena, uint32_t, entity->ref_count);
    uint64_t previous = index;
    for (size_t r = 0; r < entity->ref_count; r++) {
        previous += (uint64_t)read_signed(input);
        if (previous >= index)
            input_damaged(input);
        entity->refs[r] = (uint32_t)previous;
    }
}

struct calls_section calls_section_parse(struct arena *arena, struct slice bytes)
{
    struct input input = input_of(arena, bytes);
    struct calls_section section = {.streams = read_below(&input, INT64_MAX)};
    section.calls = read_unsigned(&input);
    section.lost = read_unsigned(&input);
    section.skipped = read_unsigned(&input);
    section.entity_count = read_count(&input);
    section.entities = ARENA_NEW(arena, struct entity, section.entity_count);
    for (size_t e = 0; e < section.entity_count; e++)
        read_entity(&input, e, &section.entities[e]);
    for (struct entity *entity = section.entities; entity < section.entities + section.entity_count; entity++) {
        size_t stored = entity->field_count;
        if (entity->type == ENTITY_STREAMS && stored < STREAM_REQUIRED_FIELDS)
            input_damaged(&input);
        /* The format lets the streams entity omit its last fields. A zeroed field is the constant 0. */
        entity->field_count = entity->type == ENTITY_STREAMS ? larger(stored, STREAM_FIELDS) : stored;
        entity->fields = ARENA_NEW(arena, struct field, entity->field_count);
        for (size_t f = 0; f < stored; f++)
            entity->fields[f] = field_read(&input, section.entity_count);
    }
    if (input.at != input.end)
        input_damaged(&input);
    return section;
}
