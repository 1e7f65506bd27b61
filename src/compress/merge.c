#include "compress/merge.h"

#include "compress/field.h"
#include "compress/table.h"

#include <stdlib.h>

static struct bundle copy_out(struct buffer *buffer)
{
    uint8_t *data = malloc(buffer->size + 1);
    if (data != NULL && buffer->size > 0)
        memcpy(data, buffer->data, buffer->size);
    return (struct bundle){data, data == NULL ? 0 : buffer->size};
}

struct bundle bundle_of_part(struct arena *arena, const struct part *part, const struct timing *timing)
{
    struct buffer times = {.arena = arena}, out = {.arena = arena};
    timing_write(timing, false, &times);
    write_slice(&out, buffer_slice(&times));
    part_write(part, false, &out);
    return copy_out(&out);
}

static void unpack(struct arena *arena, struct bundle bundle, struct part *part, struct timing *timing)
{
    struct input input = input_of(arena, (struct slice){bundle.data, bundle.size});
    struct slice times = read_slice(&input);
    *part = part_parse(arena, read_bytes(&input, (uint64_t)(input.end - input.at)));
    *timing = timing_parse(arena, times, part->entity_count);
}

static bool same_entity(const struct entity *a, const struct entity *b)
{
    return a->type == b->type && slice_equal(a->bytes, b->bytes) && a->field_count == b->field_count &&
           a->ref_count == b->ref_count && memcmp(a->refs, b->refs, a->ref_count * sizeof *a->refs) == 0;
}

static uint32_t intern_entity(struct arena *arena, struct part *part, struct table *known, const struct entity *entity)
{
    uint64_t key = hash_bytes(entity->bytes.data, entity->bytes.size, entity->type);
    key = hash_bytes(entity->refs, entity->ref_count * sizeof *entity->refs, key);
    for (uint64_t found; (found = table_get(arena, known, key)) != 0; key = table_next(key))
        if (same_entity(&part->entities[found - 1], entity))
            return (uint32_t)found - 1;
    part->entities[part->entity_count++] = *entity;
    table_put(arena, known, key, part->entity_count);
    return (uint32_t)part->entity_count - 1;
}

/* The left entities keep their numbers. Returns in `renumbered` those of the right ones. */
static struct part merge_parts(struct arena *arena, struct arena *spare, const struct part *left, struct part *right,
                               uint32_t *renumbered)
{
    size_t most = left->entity_count + right->entity_count;
    struct part merged = {left->streams + right->streams,
                          left->calls + right->calls,
                          left->lost + right->lost,
                          left->skipped + right->skipped,
                          0,
                          ARENA_NEW(arena, struct entity, most)};
    struct table known = {0};
    for (size_t e = 0; e < left->entity_count; e++)
        intern_entity(arena, &merged, &known, &left->entities[e]);
    const struct entity **twins = arena_array(arena, most, sizeof(void *));
    for (size_t e = 0; e < right->entity_count; e++) {
        struct entity *entity = &right->entities[e];
        for (size_t r = 0; r < entity->ref_count; r++)
            entity->refs[r] = renumbered[entity->refs[r]];
        renumbered[e] = intern_entity(arena, &merged, &known, entity);
        twins[renumbered[e]] = entity;
    }

    for (size_t e = 0; e < merged.entity_count; e++) {
        struct entity *entity = &merged.entities[e];
        for (size_t f = 0; f < entity->field_count; f++) {
            struct field_side a = {e < left->entity_count ? &entity->fields[f] : NULL, left->streams, NULL};
            struct field_side b = {twins[e] != NULL ? &twins[e]->fields[f] : NULL, right->streams, renumbered};
            entity->fields[f] = field_join(arena, spare, a, b);
        }
    }
    return merged;
}

static struct bundle try_merge(struct arena *arena, struct arena *spare, struct bundle left, struct bundle right)
{
    jmp_buf jump;
    spare->escape = &jump;
    if (!ARENA_TRY(arena, jump))
        return (struct bundle){NULL, 0};
    struct part parts[2];
    struct timing timings[2];
    unpack(arena, left, &parts[0], &timings[0]);
    unpack(arena, right, &parts[1], &timings[1]);
    uint32_t *renumbered = ARENA_NEW(arena, uint32_t, parts[1].entity_count);
    struct part part = merge_parts(arena, spare, &parts[0], &parts[1], renumbered);
    struct timing timing = timing_merge(arena, &timings[0], &timings[1], renumbered);
    return bundle_of_part(arena, &part, &timing);
}

struct bundle bundle_merge(struct bundle left, struct bundle right)
{
    struct arena arena = {0}, spare = {0};
    struct bundle merged = {NULL, 0};
    if (left.data != NULL && right.data != NULL && arena_open(&arena, false) && arena_open(&spare, false))
        merged = try_merge(&arena, &spare, left, right);
    arena_close(&arena);
    arena_close(&spare);
    return merged;
}

static void try_finish(struct arena *arena, struct bundle bundle, struct bundle *calls, struct bundle *timing)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return;
    struct part part;
    struct timing times;
    struct buffer calls_out = {.arena = arena}, timing_out = {.arena = arena};
    unpack(arena, bundle, &part, &times);
    part_write(&part, true, &calls_out);
    timing_fit_budget(arena, &times);
    timing_write(&times, true, &timing_out);
    *calls = copy_out(&calls_out);
    *timing = copy_out(&timing_out);
}

bool bundle_finish(struct bundle bundle, struct bundle *calls, struct bundle *timing)
{
    struct arena arena = {0};
    *calls = *timing = (struct bundle){NULL, 0};
    if (bundle.data != NULL && arena_open(&arena, false))
        try_finish(&arena, bundle, calls, timing);
    arena_close(&arena);
    return calls->data != NULL && timing->data != NULL;
}
