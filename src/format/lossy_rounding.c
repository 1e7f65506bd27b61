#include "format/lossy_rounding.h"

#include "base/hash_table.h"
#include "compress/column.h"
#include "compress/cyclic_lists.h"
#include "compress/merge.h"
#include "compress/stream_field.h"
#include "format/container.h"
#include "format/descriptor.h"
#include "format/layers.h"

enum { FEWEST_BYTES = 64, MOST_STEPS = 1 << 16 };

struct rounder {
    struct arena *arena, *spare;
    struct rounding rounding;
    struct entity *entities;
    uint64_t digest;
    uint64_t steps;  /* the work done so far on the loop that is being examined */
    bool has_mpi;    /* that loop has MPI calls */
    int64_t surplus; /* its sends less its receives */
};

static struct series series_of(const struct rounder *rounder, const struct field *field)
{
    return series_parse(rounder->arena, field_own_series(rounder->arena, field));
}

/* Rounding anything else would lose much and save nothing. */
static bool is_irregular(const struct rounder *rounder, const struct field *field)
{
    uint64_t start, period;
    struct slice bytes = field_own_series(rounder->arena, field);
    struct series series = series_parse(rounder->arena, bytes);
    series_tail(&series, &start, &period);
    return bytes.size > FEWEST_BYTES && !series_has_period(&series, period, UINT64_MAX);
}

/* Returns the multiple of `unit` within the tolerance that has the most further factors of two, or else the number. */
static int64_t roundest(const struct rounder *rounder, int64_t number, int64_t unit)
{
    if (number <= 0 || number > INT32_MAX / 2)
        return number;
    int64_t slack = number * (int64_t)rounder->rounding.tolerance / LOSSY_WHOLE;
    int64_t low = (int64_t)larger(1, (uint64_t)((number - slack + unit - 1) / unit)), high = (number + slack) / unit;
    if (low > high)
        return number;
    while ((high & (high - 1)) >= low)
        high &= high - 1;
    return high * unit;
}

static struct layout layout_of(const struct rounder *rounder, const struct entity *token)
{
    struct layout layout;
    if (!layout_parse(rounder->entities[token->refs[TOKEN_FUNCTION]].bytes, &layout))
        arena_fail_damaged(rounder->arena);
    return layout;
}

static bool is_in_layer(const struct layout *layout, enum layer layer)
{
    return slice_equals_string(layout->layer, layer_name(layer));
}

static bool token_has_period(struct rounder *rounder, const struct entity *token, uint64_t calls)
{
    struct layout layout = layout_of(rounder, token);
    rounder->has_mpi |= is_in_layer(&layout, LAYER_MPI) || is_in_layer(&layout, LAYER_MPIIO);
    rounder->surplus +=
        (slice_equals_string(layout.role, "send") - slice_equals_string(layout.role, "receive")) * (int64_t)calls;
    /* Calls with these roles do not say whether they send or receive. */
    if (slice_equals_string(layout.role, "request") || slice_equals_string(layout.role, "epoch"))
        return false;
    struct series *columns = ARENA_NEW(rounder->arena, struct series, token->field_count);
    for (size_t c = 0; c < token->field_count; c++)
        columns[c] = series_of(rounder, &token->fields[c]);
    for (const struct param_layout *param = layout.params; param < layout.params + layout.param_count; param++)
        if (!columns_have_period(columns + param->column, param->is_array && !param->is_edited,
                                 param->is_edited ? param_column_count(param) : param->kind->columns, calls))
            return false;
    return true;
}

/* Returns whether all a symbol's series have a period of `runs` runs, so that rounding keeps later calls' values. */
static bool symbol_has_period(struct rounder *rounder, size_t symbol, uint64_t runs)
{
    const struct entity *entity = &rounder->entities[symbol];
    rounder->steps += runs + 1;
    if (rounder->steps > MOST_STEPS)
        return false;
    if (entity->type == ENTITY_TOKEN)
        return token_has_period(rounder, entity, runs);
    for (size_t p = 0; p < entity->ref_count; p++) {
        struct series counts = series_of(rounder, &entity->fields[p]);
        if (!series_has_period(&counts, runs, UINT64_MAX) ||
            !symbol_has_period(rounder, entity->refs[p], (uint64_t)series_sum(&counts, runs)))
            return false;
    }
    return true;
}

/* A loop that only sends, say, is matched by another one, which might not be rounded. */
static bool may_round_trips(struct rounder *rounder, size_t symbol)
{
    rounder->steps = 0;
    rounder->surplus = 0;
    return symbol_has_period(rounder, symbol, 1) && rounder->surplus == 0;
}

static struct series_reader reader_of(const struct rounder *rounder, const struct field *field)
{
    return series_reader_of(rounder->arena, field_own_series(rounder->arena, field));
}

static void replace_if_smaller(struct rounder *rounder, struct field *fields, const struct column *rounded,
                               size_t count)
{
    struct slice now[2];
    uint64_t old_size = 0, size = 0, hash = 0;
    for (size_t i = 0; i < count; i++) {
        struct slice old = field_own_series(rounder->arena, &fields[i]);
        now[i] = column_series(rounder->arena, &rounded[i], rounder->arena);
        old_size += container_compressed_size(rounder->spare, old, false);
        size += container_compressed_size(rounder->spare, now[i], false);
        hash = hash_bytes(now[i].data, now[i].size, hash_bytes(old.data, old.size, hash));
        arena_reset(rounder->spare);
    }
    /* A smaller gain can vanish when the series is compressed together with the others. */
    if (size >= old_size - old_size / 12)
        return;
    rounder->digest += rounder->has_mpi ? hash : 0;
    for (size_t i = 0; i < count; i++)
        fields[i] = field_of_series(rounder->arena, now[i], 0);
}

static void round_field(struct rounder *rounder, struct field *field, uint64_t count)
{
    struct series_reader reader = reader_of(rounder, field);
    struct column rounded = {0};
    for (uint64_t alike; count > 0; count -= alike) {
        alike = series_next_equal(&reader, count);
        column_append(rounder->arena, &rounded, roundest(rounder, reader.value, 1), alike);
    }
    replace_if_smaller(rounder, field, &rounded, 1);
}

/* A loop that does more in every nth trip is stored as its whole rounds and then a remainder. Returns n, or 0. */
static int64_t trips_in_round(const struct rounder *rounder, const struct entity *body, size_t position)
{
    const struct entity *round = &rounder->entities[body->refs[position]];
    if (position + 1 == body->ref_count || round->type != ENTITY_BODY || round->refs[0] != body->refs[position + 1])
        return 0;
    struct series trips = series_of(rounder, &round->fields[0]);
    return series_has_period(&trips, 1, UINT64_MAX) ? trips.first : 0;
}

static void round_with_remainder(struct rounder *rounder, struct field fields[2], int64_t unit, uint64_t count)
{
    struct series_reader rounds = reader_of(rounder, &fields[0]), rests = reader_of(rounder, &fields[1]);
    struct column rounded[2] = {{0}};
    for (; count > 0; count--) {
        int64_t whole = series_next(&rounds), rest = series_next(&rests);
        int64_t trips = whole * unit + rest, near = rest < unit ? roundest(rounder, trips, unit) : trips;
        column_append(rounder->arena, &rounded[0], near == trips ? whole : near / unit, 1);
        column_append(rounder->arena, &rounded[1], near == trips ? rest : 0, 1);
    }
    replace_if_smaller(rounder, fields, rounded, 2);
}

static void round_trips(struct rounder *rounder, struct entity *body, uint64_t iterations)
{
    for (size_t p = 0; p < body->ref_count; p++) {
        rounder->has_mpi = false;
        if (!is_irregular(rounder, &body->fields[p]) || !may_round_trips(rounder, body->refs[p]))
            continue;
        int64_t unit = trips_in_round(rounder, body, p);
        if (unit > 1 && may_round_trips(rounder, body->refs[p + 1]))
            round_with_remainder(rounder, &body->fields[p++], unit, iterations);
        else
            round_field(rounder, &body->fields[p], iterations);
    }
}

/* Message sizes stay exact, since both ends must agree. So do derived sizes, which must fit the other parameters. */
static void round_sizes(struct rounder *rounder, struct entity *token, uint64_t calls)
{
    struct layout layout = layout_of(rounder, token);
    int amount = layout_find(&layout, CODING_AMOUNT), shortfall = layout_find(&layout, CODING_SHORT);
    if (amount < 0 || layout.params[amount].is_derived || is_in_layer(&layout, LAYER_MPI) ||
        (!slice_equals_string(layout.role, "read") && !slice_equals_string(layout.role, "write")))
        return;
    struct field *sizes = &token->fields[layout.params[amount].column];
    const struct field *shortfalls = shortfall < 0 ? NULL : &token->fields[layout.params[shortfall].column];
    rounder->has_mpi = false;
    if ((shortfalls == NULL || (shortfalls->variant_count == 0 && shortfalls->constant == 0)) &&
        is_irregular(rounder, sizes))
        round_field(rounder, sizes, calls);
}

/* An entity refers only to earlier ones, so going backwards, its runs are all counted when it is reached. */
static void round_contents(struct arena *arena, struct contents *contents, void *context)
{
    struct rounder *rounder = context;
    struct calls_section *section = &contents->calls;
    rounder->arena = arena;
    rounder->spare->escape = arena->escape;
    rounder->entities = section->entities;
    uint64_t *runs = ARENA_NEW(rounder->arena, uint64_t, section->entity_count);
    section->calls = 0;
    for (size_t e = section->entity_count; e-- > 0;) {
        struct entity *entity = &section->entities[e];
        if (entity->type == ENTITY_ROOT) {
            struct series_reader counts = reader_of(rounder, &entity->fields[0]);
            for (size_t p = 0; p < entity->ref_count; p++)
                runs[entity->refs[p]] += (uint64_t)series_next(&counts);
        } else if (entity->type == ENTITY_BODY) {
            if (!rounder->rounding.keeps_trips)
                round_trips(rounder, entity, runs[e]);
            for (size_t p = 0; p < entity->ref_count; p++) {
                struct series counts = series_of(rounder, &entity->fields[p]);
                runs[entity->refs[p]] += (uint64_t)series_sum(&counts, runs[e]);
            }
        } else if (entity->type == ENTITY_TOKEN) {
            round_sizes(rounder, entity, runs[e]);
            section->calls += runs[e];
        }
    }
}

struct blob bundle_round(struct blob stream, struct rounding rounding, uint64_t *digest)
{
    struct arena spare;
    struct rounder rounder = {.spare = &spare, .rounding = rounding};
    struct blob rounded = arena_open_cached(&spare) ? bundle_edit(stream, round_contents, &rounder) : NO_BLOB;
    arena_close_cached(&spare);
    if (rounded.data == NULL)
        return stream;
    blob_free(stream);
    *digest += rounder.digest;
    return rounded;
}
