#include "compress/stream_field.h"

#include "base/hash_table.h"
#include "compress/column.h"
#include "compress/series_walk.h"

/* A longer series is unlikely to have the same operations as another stream's unless it is the same series. */
enum { MOST_SPLIT_OPERATIONS = 96 };

static bool is_constant(struct arena *arena, struct slice series, int64_t *value)
{
    struct input input = input_of(arena, series);
    *value = read_signed(&input);
    return read_unsigned(&input) == 0;
}

static bool has_delta(uint64_t head)
{
    return (head & 3) != SERIES_REPEAT;
}

static bool has_length(uint64_t head)
{
    return (head & 3) != SERIES_STEP;
}

/* Splits a series into operation heads and numbers. Returns false if the series has a block. */
static bool split_operations(struct input input, size_t operations, struct variant *variant)
{
    struct buffer heads = {.arena = input.arena};
    for (size_t i = 0; i < operations; i++) {
        uint64_t head = read_unsigned(&input);
        if ((head & 3) == SERIES_BLOCK)
            return false;
        write_unsigned(&heads, head);
        if (has_delta(head))
            variant->numbers[variant->number_count++] = series_of_constant(input.arena, read_signed(&input));
        if (has_length(head))
            variant->numbers[variant->number_count++] = series_of_constant(input.arena, (int64_t)read_unsigned(&input));
    }
    variant->form = buffer_slice(&heads);
    return true;
}

struct field field_of_series(struct arena *arena, struct slice series, size_t link)
{
    struct input input = input_of(arena, series);
    int64_t first = read_signed(&input);
    struct slice rest = {input.at, (size_t)(input.end - input.at)};
    size_t operations = read_count(&input);
    if (operations == 0 && link == 0)
        return (struct field){.constant = first};

    struct variant *variant = ARENA_NEW(arena, struct variant, 1);
    variant->link = link;
    variant->numbers = ARENA_NEW(arena, struct slice, 1 + 2 * smaller(operations, MOST_SPLIT_OPERATIONS));
    variant->numbers[variant->number_count++] = series_of_constant(arena, first);
    if (operations > MOST_SPLIT_OPERATIONS || !split_operations(input, operations, variant)) {
        variant->whole = true;
        variant->form = rest;
        variant->number_count = 1;
    }
    return (struct field){0, 1, variant, series_of_constant(arena, 1)};
}

struct slice variant_series(struct arena *arena, const struct variant *variant, const int64_t *numbers)
{
    struct buffer out = {.arena = arena};
    write_signed(&out, *numbers++);
    if (variant->whole) {
        write_bytes(&out, variant->form.data, variant->form.size);
        return buffer_slice(&out);
    }
    size_t operations = 0;
    for (size_t i = 0; i < variant->form.size; i++)
        operations += variant->form.data[i] < 0x80;
    write_unsigned(&out, operations);
    for (struct input heads = input_of(arena, variant->form); heads.at < heads.end;) {
        uint64_t head = read_unsigned(&heads);
        write_unsigned(&out, head);
        if (has_delta(head))
            write_signed(&out, *numbers++);
        if (has_length(head))
            write_unsigned(&out, (uint64_t)*numbers++);
    }
    return buffer_slice(&out);
}

bool variant_number_is_length(struct arena *arena, const struct variant *variant, size_t index)
{
    size_t next = 1;
    for (struct input heads = input_of(arena, variant->form); !variant->whole && next <= index;) {
        uint64_t head = read_unsigned(&heads);
        next += has_delta(head);
        if (has_length(head) && next++ == index)
            return true;
    }
    return false;
}

const int64_t *variant_first_numbers(struct arena *arena, const struct variant *variant)
{
    int64_t *numbers = ARENA_NEW(arena, int64_t, variant->number_count);
    for (size_t n = 0; n < variant->number_count; n++)
        is_constant(arena, variant->numbers[n], &numbers[n]);
    return numbers;
}

static struct slice series_of_first_member(struct arena *arena, const struct variant *variant)
{
    return variant_series(arena, variant, variant_first_numbers(arena, variant));
}

struct slice field_own_series(struct arena *arena, const struct field *field)
{
    if (field->variant_count == 0)
        return series_of_constant(arena, field->constant);
    return series_of_first_member(arena, field->variants);
}

bool variant_is_uniform(struct arena *arena, const struct variant *variant)
{
    int64_t value;
    for (size_t i = 0; i < variant->number_count; i++)
        if (!is_constant(arena, variant->numbers[i], &value))
            return false;
    return true;
}

bool field_is_uniform(struct arena *arena, const struct field *field)
{
    return field->variant_count == 0 || (field->variant_count == 1 && variant_is_uniform(arena, field->variants));
}

struct field field_of_members(struct arena *arena, struct slice values)
{
    struct variant *variant = ARENA_NEW(arena, struct variant, 1);
    variant->number_count = 1;
    variant->numbers = arena_copy(arena, &values, sizeof values);
    return (struct field){0, 1, variant, series_of_constant(arena, 1)};
}

static struct field with_variants(struct arena *arena, const struct field *field)
{
    if (field == NULL)
        return (struct field){.choice = series_of_constant(arena, 0)};
    if (field->variant_count > 0)
        return *field;
    return field_of_members(arena, series_of_constant(arena, field->constant));
}

/* A join in progress. Arrays are indexed by choice, which is 1 + the variant. */
struct join {
    struct arena *arena, *spare;
    struct field field;
    struct table known;
    struct column choice;
};

static size_t intern_variant(struct join *join, const struct variant *variant)
{
    uint64_t key = hash_bytes(variant->form.data, variant->form.size, variant->link * 2 + variant->whole);
    for (size_t found; (found = table_get(join->arena, &join->known, key)) != 0; key = table_next(key)) {
        const struct variant *other = &join->field.variants[found - 1];
        if (other->link == variant->link && other->whole == variant->whole && slice_equal(other->form, variant->form))
            return found;
    }
    join->field.variants[join->field.variant_count++] = *variant;
    table_put(join->arena, &join->known, key, join->field.variant_count);
    return join->field.variant_count;
}

/* Copies a column out of the spare arena, and resets that. */
static struct slice take_column(struct join *join, const struct column *column)
{
    struct slice series = column_series(join->spare, column, join->spare);
    series.data = arena_copy(join->arena, series.data, series.size);
    arena_reset(join->spare);
    return series;
}

static struct slice concatenate(struct join *join, struct slice left, uint64_t left_count, struct slice right,
                                uint64_t right_count)
{
    int64_t value;
    if (slice_equal(left, right) && is_constant(join->arena, left, &value))
        return left;
    struct column column = {0};
    arena_scratch(join->spare);
    column_append_series(join->spare, &column, left, left_count);
    column_append_series(join->spare, &column, right, right_count);
    return take_column(join, &column);
}

/* Appends one side's choices. Returns how many streams chose each of its variants, and their new choices in `now`. */
static uint64_t *add_side(struct join *join, const struct field *field, struct field_side side, size_t **now)
{
    size_t *choices = *now = ARENA_NEW(join->arena, size_t, field->variant_count + 1);
    uint64_t *members = ARENA_NEW(join->arena, uint64_t, field->variant_count + 1);
    for (size_t v = 0; v < field->variant_count; v++) {
        struct variant variant = field->variants[v];
        if (variant.link != 0 && side.renumbered != NULL)
            variant.link = 1 + side.renumbered[variant.link - 1];
        choices[v + 1] = intern_variant(join, &variant);
    }
    struct series choice = series_parse(join->spare, field->choice);
    series_count_values(join->arena, &choice, (struct series_range){0, side.streams, 0}, 1, members,
                        field->variant_count + 1);
    column_append_mapped(join->spare, &join->choice, field->choice, side.streams, choices, field->variant_count + 1);
    return members;
}

/* Joins a constant with streams that lack it, which in a large program is the most common join after equal constants.
 */
static struct field constant_of_one_side(struct arena *arena, int64_t constant, bool is_left, uint64_t left_streams)
{
    struct field field = field_of_members(arena, series_of_constant(arena, constant));
    struct buffer choice = {.arena = arena};
    write_signed(&choice, is_left);
    write_unsigned(&choice, 1 + (left_streams > 1));
    if (left_streams > 1) {
        write_bytes(&choice, (const uint8_t[]){SERIES_RUN, 0}, 2);
        write_unsigned(&choice, left_streams - 1);
    }
    write_unsigned(&choice, SERIES_STEP);
    write_signed(&choice, is_left ? -1 : 1);
    field.choice = buffer_slice(&choice);
    return field;
}

struct field field_join(struct arena *arena, struct arena *spare, struct field_side left, struct field_side right)
{
    if (left.field != NULL && right.field != NULL && left.field->variant_count == 0 &&
        right.field->variant_count == 0 && left.field->constant == right.field->constant)
        return *left.field;
    const struct field *only = left.field == NULL ? right.field : right.field == NULL ? left.field : NULL;
    if (only != NULL && only->variant_count == 0 && left.streams > 0 && right.streams > 0)
        return constant_of_one_side(arena, only->constant, only == left.field, left.streams);

    struct field a = with_variants(arena, left.field), b = with_variants(arena, right.field);
    struct join join = {.arena = arena, .spare = spare};
    join.field.variants = ARENA_NEW(arena, struct variant, a.variant_count + b.variant_count);
    size_t *now;
    arena_scratch(spare);
    const uint64_t *left_members = add_side(&join, &a, left, &now), *right_members = add_side(&join, &b, right, &now);
    join.field.choice = take_column(&join, &join.choice);

    for (size_t v = 1; v <= b.variant_count; v++) {
        if (now[v] > a.variant_count)
            continue;
        struct variant *shared = &join.field.variants[now[v] - 1];
        struct slice *numbers = ARENA_NEW(arena, struct slice, shared->number_count);
        for (size_t n = 0; n < shared->number_count; n++)
            numbers[n] = concatenate(&join, shared->numbers[n], left_members[now[v]], b.variants[v - 1].numbers[n],
                                     right_members[v]);
        shared->numbers = numbers;
    }
    return join.field;
}

/* Returns whether the series of a uniform variant never changes its value, whatever operations it has. */
static bool stays_at(struct arena *arena, const struct variant *variant, int64_t *value)
{
    if (variant->whole)
        return false;
    struct series series = series_parse(arena, series_of_first_member(arena, variant));
    *value = series.first;
    for (size_t i = 0; i < series.count; i++)
        if (series.ops[i].delta != 0)
            return false;
    return true;
}

void field_write(const struct field *field, bool final, struct buffer *out)
{
    const struct variant *only = field->variant_count == 1 ? field->variants : NULL;
    bool alike = final && only != NULL && variant_is_uniform(out->arena, only);
    int64_t constant = field->constant;
    if (field->variant_count == 0 || (alike && only->link == 0 && stays_at(out->arena, only, &constant))) {
        write_unsigned(out, 0);
        write_signed(out, constant);
        return;
    }
    struct slice everyone = series_of_constant(out->arena, 1);
    bool chosen = !alike && !slice_equal(field->choice, everyone);
    write_unsigned(out, field->variant_count << 1 | chosen);
    if (chosen)
        write_bytes(out, field->choice.data, field->choice.size);
    for (const struct variant *variant = field->variants; variant < field->variants + field->variant_count; variant++) {
        write_unsigned(out, variant->form.size << 2 | (unsigned)variant->whole << 1 | (variant->link != 0));
        if (variant->link != 0)
            write_unsigned(out, variant->link - 1);
        write_bytes(out, variant->form.data, variant->form.size);
        for (size_t n = 0; n < variant->number_count; n++)
            write_bytes(out, variant->numbers[n].data, variant->numbers[n].size);
    }
}

static void read_variant(struct input *input, size_t entities, struct variant *variant)
{
    uint64_t head = read_unsigned(input);
    variant->whole = head & 2;
    variant->link = head & 1 ? 1 + read_below(input, entities) : 0;
    variant->form = read_bytes(input, head >> 2);
    variant->number_count = 1;
    for (struct input heads = input_of(input->arena, variant->form); !variant->whole && heads.at < heads.end;) {
        uint64_t operation = read_unsigned(&heads);
        if ((operation & 3) == SERIES_BLOCK)
            input_damaged(input);
        variant->number_count += (size_t)has_delta(operation) + has_length(operation);
    }
    variant->numbers = ARENA_NEW(input->arena, struct slice, variant->number_count);
    for (size_t n = 0; n < variant->number_count; n++)
        variant->numbers[n] = series_skip(input);
}

struct field field_read(struct input *input, size_t entities)
{
    static const uint8_t everyone[] = {2, 0};
    uint64_t head = read_unsigned(input);
    if (head == 0)
        return (struct field){.constant = read_signed(input)};
    struct field field = {.variant_count = head >> 1};
    if (field.variant_count == 0 || field.variant_count > (size_t)(input->end - input->at))
        input_damaged(input);
    field.choice = head & 1 ? series_skip(input) : (struct slice){everyone, sizeof everyone};
    field.variants = ARENA_NEW(input->arena, struct variant, field.variant_count);
    for (size_t v = 0; v < field.variant_count; v++)
        read_variant(input, entities, &field.variants[v]);
    return field;
}
