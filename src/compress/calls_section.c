#include "compress/calls_section.h"

#include "compress/coding/entity_coding.h"
#include "compress/stream_field.h"

/* With fewer entities, the zstd dictionary predicts the plain layout better than the coder can learn to. */
enum { FEWEST_CODED = 128, MOST_ENTITIES = 1 << 30 };

bool entity_equal(const struct entity *a, const struct entity *b)
{
    return a->type == b->type && slice_equal(a->bytes, b->bytes) && a->field_count == b->field_count &&
           a->ref_count == b->ref_count && memcmp(a->refs, b->refs, a->ref_count * sizeof *a->refs) == 0;
}

void entity_write_head(const struct entity *entity, size_t index, struct buffer *out)
{
    write_slice(out, entity->bytes);
    write_unsigned(out, entity->field_count);
    write_unsigned(out, entity->ref_count);
    int64_t previous = (int64_t)index;
    uint8_t *start = buffer_room(out, entity->ref_count * VARINT_MAX), *end = start;
    for (size_t r = 0; r < entity->ref_count; r++) {
        end = store_varint(end, zigzag(entity->refs[r] - previous));
        previous = entity->refs[r];
    }
    out->size += (size_t)(end - start);
}

void entity_write_fields(const struct entity *entity, bool final, struct buffer *out)
{
    for (size_t f = 0; f < entity->field_count; f++)
        field_write(&entity->fields[f], final, out);
}

void calls_section_write(const struct calls_section *section, bool final, struct buffer *out)
{
    bool is_coded = final && section->entity_count >= FEWEST_CODED;
    if (is_coded)
        write_unsigned(out, 0);
    write_unsigned(out, section->streams);
    write_unsigned(out, section->calls);
    write_unsigned(out, section->lost);
    write_unsigned(out, section->skipped);
    write_unsigned(out, section->entity_count);
    if (is_coded) {
        entities_encode(section, out);
        return;
    }
    /* Heads come first and fields after them, which keeps like bytes together for zstd. */
    for (size_t e = 0; e < section->entity_count; e++) {
        write_unsigned(out, section->entities[e].type);
        entity_write_head(&section->entities[e], e, out);
    }
    for (size_t e = 0; e < section->entity_count; e++)
        entity_write_fields(&section->entities[e], final, out);
}

void entity_read_head(struct input *input, size_t index, struct entity *entity)
{
    entity->bytes = read_slice(input);
    entity->field_count = read_below(input, UINT32_MAX);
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

void entity_read_fields(struct input *input, size_t entities, struct entity *entity)
{
    size_t stored = entity->field_count;
    if (stored > (size_t)(input->end - input->at) ||
        (entity->type == ENTITY_STREAMS && stored < STREAM_REQUIRED_FIELDS))
        input_damaged(input);
    /* The format lets the streams entity omit its last fields. A zeroed field is the constant 0. */
    entity->field_count = entity->type == ENTITY_STREAMS ? larger(stored, STREAM_FIELDS) : stored;
    entity->fields = ARENA_NEW(input->arena, struct field, entity->field_count);
    for (size_t f = 0; f < stored; f++)
        entity->fields[f] = field_read(input, entities);
}

struct calls_section calls_section_parse(struct arena *arena, struct slice bytes)
{
    struct input input = input_of(arena, bytes);
    struct calls_section section = {.streams = read_below(&input, INT64_MAX)};
    bool is_coded = section.streams == 0;
    section.streams = is_coded ? read_below(&input, INT64_MAX) : section.streams;
    section.calls = read_unsigned(&input);
    section.lost = read_unsigned(&input);
    section.skipped = read_unsigned(&input);
    section.entity_count = is_coded ? read_below(&input, MOST_ENTITIES) : read_count(&input);
    section.entities = ARENA_NEW(arena, struct entity, section.entity_count);
    if (is_coded) {
        entities_decode(&input, &section);
        return section;
    }
    for (size_t e = 0; e < section.entity_count; e++) {
        section.entities[e].type = (enum entity_type)read_below(&input, ENTITY_TYPES);
        entity_read_head(&input, e, &section.entities[e]);
    }
    for (size_t e = 0; e < section.entity_count; e++)
        entity_read_fields(&input, section.entity_count, &section.entities[e]);
    if (input.at != input.end)
        input_damaged(&input);
    return section;
}
