#include "model/rewrite/field_members.h"

#include "compress/series.h"
#include "compress/stream_field.h"

struct variant_numbers {
    uint32_t members;
    int64_t *latest;
    size_t varying_count;
    struct varying_number {
        size_t index;
        int64_t *by_place;
    } * varying;
};

struct built_variant {
    const struct variant *variant;
    struct column *numbers;
};

struct member member_of_constant(const int64_t *value)
{
    static const struct variant CONSTANT = {.number_count = 1};
    return (struct member){&CONSTANT, value};
}

struct member member_of_series(struct arena *arena, struct slice series, size_t link)
{
    struct field field = field_of_series(arena, series, link);
    if (field.variant_count == 0)
        return member_of_constant(arena_copy(arena, &field.constant, sizeof field.constant));
    field.variants->form.data = arena_copy(arena, field.variants->form.data, field.variants->form.size);
    return (struct member){field.variants, variant_first_numbers(arena, field.variants)};
}

struct slice member_series(struct arena *arena, struct member member)
{
    if (member.variant == NULL)
        arena_fail_damaged(arena);
    return variant_series(arena, member.variant, member.numbers);
}

uint64_t member_hash(uint64_t hash, struct member member)
{
    hash = hash_pair(hash, (uintptr_t)member.variant);
    for (size_t n = 0; member.variant != NULL && n < member.variant->number_count; n++)
        hash = hash_pair(hash, (uint64_t)member.numbers[n]);
    return hash;
}

bool field_has_whole_form(const struct field *field)
{
    for (size_t v = 0; v < field->variant_count; v++)
        if (field->variants[v].whole)
            return true;
    return false;
}

static void read_numbers(struct arena *arena, const struct variant *variant, struct variant_numbers *numbers)
{
    numbers->latest = ARENA_NEW(arena, int64_t, variant->number_count);
    numbers->varying = ARENA_NEW(arena, struct varying_number, variant->number_count);
    for (size_t n = 0; n < variant->number_count; n++) {
        struct series series = series_parse(arena, variant->numbers[n]);
        numbers->latest[n] = series.first;
        if (series_is_constant(&series))
            continue;
        struct series_reader reader;
        series_read(arena, &series, &reader);
        int64_t *by_place = ARENA_NEW(arena, int64_t, numbers->members);
        for (size_t place = 0; place < numbers->members; place++)
            by_place[place] = series_next(&reader);
        numbers->varying[numbers->varying_count++] = (struct varying_number){n, by_place};
    }
}

struct field_members field_members_of(struct arena *arena, const struct field *field, uint64_t streams)
{
    struct field_members members = {field, .variants = ARENA_NEW(arena, struct variant_numbers, field->variant_count)};
    if (!field_is_uniform(arena, field)) {
        members.choices = ARENA_NEW(arena, uint32_t, streams);
        members.places = ARENA_NEW(arena, uint32_t, streams);
        struct series_reader choices = series_reader_of(arena, field->choice);
        for (uint64_t stream = 0; stream < streams; stream++) {
            uint64_t choice = (uint64_t)series_next(&choices);
            if (choice == 0 || choice > field->variant_count)
                continue;
            members.choices[stream] = (uint32_t)choice;
            members.places[stream] = members.variants[choice - 1].members++;
        }
    }
    for (size_t v = 0; v < field->variant_count; v++)
        read_numbers(arena, &field->variants[v], &members.variants[v]);
    return members;
}

struct member field_member(const struct field_members *members, uint64_t stream)
{
    if (members->field->variant_count == 0)
        return member_of_constant(&members->field->constant);
    if (members->choices == NULL)
        return (struct member){members->field->variants, members->variants->latest};
    size_t choice = members->choices[stream];
    if (choice == 0)
        return (struct member){NULL, NULL};
    const struct variant_numbers *numbers = &members->variants[choice - 1];
    for (size_t i = 0; i < numbers->varying_count; i++)
        numbers->latest[numbers->varying[i].index] = numbers->varying[i].by_place[members->places[stream]];
    return (struct member){&members->field->variants[choice - 1], numbers->latest};
}

static struct built_variant *built_variants(const struct field_builder *builder)
{
    return VECTOR_ITEMS(builder->arena, &builder->variants, struct built_variant);
}

static size_t choice_of_form(struct field_builder *builder, const struct variant *variant)
{
    struct arena *arena = builder->arena;
    uint64_t key = hash_bytes(variant->form.data, variant->form.size, variant->link * 2 + variant->whole);
    for (size_t found; (found = table_get(arena, &builder->by_form, key)) != 0; key = table_next(key)) {
        const struct variant *other = built_variants(builder)[found - 1].variant;
        if (other->link == variant->link && other->whole == variant->whole && slice_equal(other->form, variant->form))
            return found;
    }
    struct built_variant built = {variant, ARENA_NEW(arena, struct column, variant->number_count)};
    *VECTOR_PUSH(arena, &builder->variants, struct built_variant) = built;
    table_put(arena, &builder->by_form, key, builder->variants.count);
    return builder->variants.count;
}

void field_builder_add(struct field_builder *builder, struct member member)
{
    struct arena *arena = builder->arena;
    size_t choice = 0;
    if (member.variant != NULL) {
        choice = table_get(arena, &builder->by_address, (uintptr_t)member.variant);
        if (UNLIKELY(choice == 0)) {
            choice = choice_of_form(builder, member.variant);
            table_put(arena, &builder->by_address, (uintptr_t)member.variant, choice);
        }
        struct column *numbers = built_variants(builder)[choice - 1].numbers;
        for (size_t n = 0; n < member.variant->number_count; n++)
            column_put(arena, &numbers[n], member.numbers[n]);
    }
    column_put(arena, &builder->choice, (int64_t)choice);
}

void field_builder_add_copy(struct field_builder *builder, struct member member)
{
    size_t known = builder->variants.count, choice = choice_of_form(builder, member.variant);
    if (choice > known) {
        struct variant *copy = arena_copy(builder->arena, member.variant, sizeof *copy);
        copy->form = slice_copy(builder->arena, copy->form);
        built_variants(builder)[choice - 1].variant = copy;
    }
    field_builder_add(builder, (struct member){built_variants(builder)[choice - 1].variant, member.numbers});
}

struct field field_builder_finish(struct field_builder *builder, struct arena *out)
{
    struct arena *arena = builder->arena;
    struct field field = {.variant_count = builder->variants.count,
                          .variants = ARENA_NEW(out, struct variant, builder->variants.count),
                          .choice = slice_copy(out, column_series(arena, &builder->choice, arena))};
    for (size_t v = 0; v < field.variant_count; v++) {
        struct built_variant built = built_variants(builder)[v];
        struct variant *variant = &field.variants[v];
        *variant = *built.variant;
        variant->form = slice_copy(out, variant->form);
        variant->numbers = ARENA_NEW(out, struct slice, variant->number_count);
        for (size_t n = 0; n < variant->number_count; n++)
            variant->numbers[n] = slice_copy(out, column_series(arena, &built.numbers[n], arena));
    }
    return field;
}
