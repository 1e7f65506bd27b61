#include "compress/coding/item_costs.h"
#include "compress/coding/outline.h"
#include "compress/series_walk.h"

enum {
    LONGEST_EXPANDED = 1024, /* a longer run or repeat stays an operation */
    PROBED_VALUES = 1024,
    FEWEST_PER_RUN = 3,
};

struct splitter {
    struct series_walk walk;
    struct outline_values values;
    size_t room;
    bool has_runs;
    int64_t origin; /* is subtracted from each value */
    int64_t last;   /* the latest value of a stretch, less the origin */
};

ALWAYS_INLINE void add_item(struct splitter *splitter, int64_t item, uint64_t count)
{
    struct outline_values *values = &splitter->values;
    size_t at = values->items.count;
    if (!splitter->has_runs) {
        for (values->items.count += count; at < values->items.count; at++)
            values->items.items[at] = item;
    } else if (at > 0 && values->items.items[at - 1] == item) {
        values->lengths[at - 1] += (int64_t)count;
    } else if (count > 0) {
        values->items.items[at] = item;
        values->lengths[values->items.count++] = (int64_t)count;
    }
}

static void take_run(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count)
{
    struct splitter *splitter = (struct splitter *)walk;
    first = wrapping_sub(first, splitter->origin);
    if (splitter->values.are_differences) {
        add_item(splitter, wrapping_sub(first, splitter->last), 1);
        if (count > 1)
            add_item(splitter, delta, count - 1);
    } else if (delta == 0) {
        add_item(splitter, first, count);
    } else {
        for (uint64_t i = 0; i < count; i++)
            add_item(splitter, wrapping_add(first, wrapping_mul(delta, i)), 1);
    }
    splitter->last = wrapping_add(first, wrapping_mul(delta, count - 1));
}

static uint64_t take_round(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds)
{
    (void)drift, (void)rounds;
    series_walk_range(walk, round);
    return 1;
}

static void take_operation(struct splitter *splitter, const struct series_op *op)
{
    int64_t last = splitter->last;
    if (op->kind == SERIES_REPEAT) {
        series_walk_range(&splitter->walk, (struct series_range){op->start, op->start + op->length, 0});
    } else if (op->kind != SERIES_BLOCK) {
        take_run(&splitter->walk, wrapping_add(op->before, op->delta), op->delta, op->length);
    } else {
        /* The values are unpacked where their items will be, which are no more. */
        int64_t *values = splitter->values.items.items + splitter->values.items.count;
        series_unpack_block(op, last, values);
        splitter->last = values[op->length - 1];
        if (!splitter->has_runs && !splitter->values.are_differences) {
            splitter->values.items.count += op->length;
            return;
        }
        for (const int64_t *end = values + op->length; values < end; values++) {
            int64_t value = *values;
            add_item(splitter, splitter->values.are_differences ? wrapping_sub(value, last) : value, 1);
            last = value;
        }
    }
}

static bool is_one_run(const struct splitter *splitter, const struct series_op *op)
{
    return splitter->has_runs && op->kind == SERIES_RUN && (op->delta == 0 || splitter->values.are_differences);
}

static bool is_long(const struct series_op *op)
{
    return op->kind != SERIES_BLOCK && op->length > LONGEST_EXPANDED;
}

static size_t count_runs(const int64_t *items, size_t count)
{
    size_t runs = 1;
    for (size_t i = 1; i < count; i++)
        runs += items[i] != items[i - 1];
    return runs;
}

/* Decides between values and differences, and whether to take them as runs, from a sample around the middle. */
static void choose_items(struct arena *arena, const struct series *series, struct splitter *splitter)
{
    uint64_t end = series->ops[series->count - 1].start, middle = series->ops[(series->count - 1) / 2].start;
    size_t count = smaller(end, PROBED_VALUES);
    uint64_t start = smaller(middle - smaller(middle, count / 2), end - count);
    int64_t *items = ARENA_NEW(arena, int64_t, count);
    struct splitter probe = {{series, take_run, take_round}, {.items = {items, 0}}, .origin = series->first};
    series_walk_range(&probe.walk, (struct series_range){start, start + count, 0});
    struct item_costs *costs = ARENA_NEW(arena, struct item_costs, 1);
    item_costs_measure(costs, probe.values.items);
    uint32_t cost_of_values = costs->mean;
    size_t runs = count_runs(items, count);
    for (size_t i = count - 1; i > 0; i--)
        items[i] = wrapping_sub(items[i], items[i - 1]);
    item_costs_measure(costs, probe.values.items);
    /* Contexts and matches learn the steps between a few values anyway. */
    splitter->values.are_differences = runs * FEWEST_PER_RUN > count && cost_of_values > 5 * COST_OF_BIT &&
                                       costs->mean + COST_OF_BIT / 2 < cost_of_values;
    splitter->has_runs = (splitter->values.are_differences ? count_runs(items, count) : runs) * FEWEST_PER_RUN <= count;
}

enum { KEPT = 1, STARTS_ROUND = 2 };

/* Returns flags for each operation, and sets the room that the items need at most. */
static uint8_t *mark_operations(struct arena *arena, struct splitter *splitter, size_t most_items)
{
    const struct series *series = splitter->walk.series;
    uint8_t *marks = ARENA_NEW(arena, uint8_t, series->count);
    splitter->room = 1;
    for (size_t i = 0; i < series->count; i++) {
        const struct series_op *op = &series->ops[i];
        bool is_one = is_one_run(splitter, op);
        if (i + 1 == series->count || splitter->room >= most_items || (is_long(op) && !is_one)) {
            marks[i] |= KEPT;
            marks[i - op->back] |= STARTS_ROUND;
        } else {
            splitter->room += is_one ? 2 : op->length;
        }
    }
    return marks;
}

struct outline_values outline_split(struct arena *arena, const struct series *series, size_t most_items,
                                    struct buffer *outline)
{
    struct splitter splitter = {{series, take_run, take_round}, .origin = series->first};
    choose_items(outline->arena, series, &splitter);
    const uint8_t *marks = mark_operations(outline->arena, &splitter, most_items);
    splitter.values.items.items = ARENA_NEW(arena, int64_t, splitter.room);
    splitter.values.lengths = splitter.has_runs ? ARENA_NEW(arena, int64_t, splitter.room) : NULL;
    add_item(&splitter, 0, 1);
    size_t *piece_of = ARENA_NEW(outline->arena, size_t, series->count);
    for (size_t i = 0, piece = 0; i < series->count; piece++) {
        struct series_op op = series->ops[i];
        piece_of[i] = piece;
        if (marks[i] & KEPT) {
            op.back = piece - piece_of[i - op.back];
            /* A series stays at its last value anyway. */
            if (++i < series->count || op.kind == SERIES_REPEAT || op.delta != 0)
                series_write_op(outline, &op);
            continue;
        }
        size_t first = i;
        for (i++; marks[i] == 0;)
            i++;
        int64_t before = wrapping_sub(op.before, series->first);
        write_unsigned(outline, (series->ops[i].start - op.start) << 2 | SERIES_STEP);
        write_signed(outline, splitter.values.are_differences ? 0 : wrapping_sub(before, splitter.last));
        splitter.last = before;
        for (const struct series_op *own = series->ops + first; own < series->ops + i; own++)
            take_operation(&splitter, own);
    }
    return splitter.values;
}
