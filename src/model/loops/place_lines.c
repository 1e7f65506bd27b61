/* Works out which of a symbol's stored values each line reads in the selected stream.
 *
 * All lines that show one symbol share its series, and each top-level loop reads a contiguous range of it. Inside the
 * loop, an index is a sum of strides if all trip counts on the way are constant. If only the inner ones are, the index
 * is known within each run of those inner loops. */
#include "model/loops/loop_tree.h"

enum { MOST_INNER_LOOPS = 3 };

static const struct entity *entity_at(const struct loops *loops, size_t entity)
{
    return &loops->trace->calls.entities[entity];
}

void loops_select(struct loops *loops, uint64_t stream)
{
    view_select(&loops->view, stream);
    loops->parsed = (struct table){0};
    loops->placed_end = 0;
}

const struct series *loops_series(struct loops *loops, size_t entity, size_t field)
{
    struct arena *arena = &loops->view.arena;
    uint64_t key = (uint64_t)entity << 32 | field;
    if (table_get(arena, &loops->parsed, key) == 0) {
        struct series series = view_series(&loops->view, entity, field);
        table_put(arena, &loops->parsed, key, arena_ref(arena, arena_copy(arena, &series, sizeof series)));
    }
    return arena_at(arena, (ref)table_get(arena, &loops->parsed, key));
}

const struct series *loops_param_series(struct loops *loops, size_t token, size_t param)
{
    return loops_series(loops, token, token_function(loops->trace, token)->layout.params[param].column);
}

const struct formula *loops_constant(struct loops *loops, int64_t trips)
{
    static const struct formula ONCE = {.constant = 1};
    return trips == 1 ? &ONCE : arena_copy(&loops->work, &(struct formula){.constant = trips}, sizeof ONCE);
}

const struct formula *loops_trips(struct loops *loops, struct formula trips)
{
    if (!formula_is_constant(&trips))
        return arena_copy(&loops->work, &trips, sizeof trips);
    return trips.constant <= 0 ? NULL : loops_constant(loops, trips.constant);
}

static void set_trips(struct loops *loops, struct line *line, struct formula trips)
{
    if (line->is_cut)
        trips = (struct formula){.constant = (int64_t)line->fixed_trips};
    line->trips = loops_trips(loops, trips);
    line->fixed_trips = line->trips != NULL && formula_is_constant(&trips) ? (uint64_t)trips.constant : 0;
}

/* The lines of one symbol that run, within one top-level loop, and the indexes that they share. */
struct siblings {
    struct line **lines;
    size_t count;
    uint64_t first, total;
};

/* Returns the outermost loop, at most `height` levels up, from which on all trip counts are constant. */
static struct line *nest_of(struct line *line, size_t height)
{
    for (; height > 0 && line->parent != NULL && line->parent->fixed_trips != 0; height--)
        line = line->parent;
    return line;
}

/* Sets each line's first index within a run of its nest, and each loop's per_iteration to the values that it reads per
 * trip. Returns how many values a run reads, or 0 if that differs between the nests or one nest lies in another. */
static uint64_t measure_nests(const struct siblings *siblings, size_t height)
{
    for (size_t i = 0; i < siblings->count; i++) {
        struct line *line = siblings->lines[i], *nest = nest_of(line, height);
        const struct line *previous = i == 0 ? nest : nest_of(siblings->lines[i - 1], height);
        if (line->fixed_trips == 0 || (nest != previous && nest < previous->end))
            return 0;
        for (; line != nest->parent; line = line->parent)
            line->per_iteration = 0;
    }
    for (size_t i = 0; i < siblings->count; i++) {
        struct line *line = siblings->lines[i], *nest = nest_of(line, height);
        line->space = (struct space){.first = siblings->first};
        for (const struct line *loop = line; loop != nest; loop = loop->parent)
            line->space.first += loop->parent->per_iteration - loop->per_iteration * loop->fixed_trips;
        uint64_t runs = line->copies;
        for (struct line *loop = line; loop != nest->parent; runs *= loop->fixed_trips, loop = loop->parent)
            loop->per_iteration += runs;
    }
    uint64_t values = 0;
    for (size_t i = 0; i < siblings->count; i++) {
        const struct line *nest = nest_of(siblings->lines[i], height);
        if (i > 0 && values != nest->per_iteration * nest->fixed_trips)
            return 0;
        values = nest->per_iteration * nest->fixed_trips;
    }
    return values;
}

static void set_axes(struct loops *loops, struct line *line, const struct line *nest, struct axis runs)
{
    struct space *space = &line->space;
    space->axis_count = runs.count > 1;
    for (const struct line *loop = line; loop != nest->parent; loop = loop->parent)
        space->axis_count += loop->fixed_trips > 1;
    space->axes = ARENA_NEW(&loops->work, struct axis, space->axis_count);
    struct axis *axis = space->axes + space->axis_count;
    for (const struct line *loop = line; loop != nest->parent; loop = loop->parent)
        if (loop->fixed_trips > 1)
            *--axis = (struct axis){loop->level, loop->fixed_trips, loop->per_iteration};
    if (runs.count > 1)
        *--axis = runs;
    for (space->last = space->first; axis < space->axes + space->axis_count; axis++)
        space->last += (axis->count - 1) * axis->stride;
}

static bool place_in_nests(struct loops *loops, const struct siblings *siblings, size_t height)
{
    uint64_t values = measure_nests(siblings, height);
    if (values == 0 || siblings->total % values != 0 || (values == 1 && siblings->total > 1))
        return false;
    struct axis runs = {LEVEL_HIDDEN, siblings->total / values, values};
    for (size_t i = 0; i < siblings->count; i++) {
        set_axes(loops, siblings->lines[i], nest_of(siblings->lines[i], height), runs);
        siblings->lines[i]->space.counts_runs =
            siblings->count == 1 && runs.count > 1 && siblings->lines[i]->copies == 1;
    }
    return true;
}

static void place_siblings(struct loops *loops, const struct siblings *siblings)
{
    if (place_in_nests(loops, siblings, LOOP_LEVELS))
        return;
    for (size_t height = MOST_INNER_LOOPS; height-- > 0;)
        if (place_in_nests(loops, siblings, height))
            return;
    struct space space = {.first = siblings->first, .last = siblings->first + siblings->total - 1};
    space.is_range_only = siblings->count > 1 || siblings->lines[0]->copies > 1;
    if (!space.is_range_only && siblings->total > 1) {
        space.axes = arena_copy(&loops->work, &(struct axis){LEVEL_RUN, siblings->total, 1}, sizeof(struct axis));
        space.axis_count = 1;
    }
    for (size_t i = 0; i < siblings->count; i++)
        siblings->lines[i]->space = space;
}

static void count_children(struct loops *loops, const struct siblings *siblings)
{
    size_t body = siblings->lines[0]->entity;
    for (size_t i = 0; !siblings->lines[0]->is_call && i < entity_at(loops, body)->ref_count; i++) {
        const struct series *counts = loops_series(loops, body, i);
        loops->pending[entity_at(loops, body)->refs[i]] += (uint64_t)wrapping_sub(
            series_sum(counts, siblings->first + siblings->total), series_sum(counts, siblings->first));
    }
    for (size_t i = 0; i < siblings->count; i++) {
        struct line *line = siblings->lines[i];
        for (struct line *child = line + 1; child < line->end; child = child->end) {
            struct space space = counts_space(child, line->space);
            set_trips(loops, child, formula_fit(loops_series(loops, body, child->position), &space));
        }
    }
}

static void place_symbol(struct loops *loops, struct line **lines, size_t count)
{
    size_t entity = lines[0]->entity;
    struct siblings siblings = {ARENA_NEW(&loops->work, struct line *, count), 0, loops->consumed[entity],
                                loops->pending[entity]};
    loops->pending[entity] = 0;
    loops->consumed[entity] += siblings.total;
    for (size_t i = 0; i < count; i++) {
        if (siblings.total == 0)
            lines[i]->trips = NULL;
        if (lines[i]->trips != NULL)
            siblings.lines[siblings.count++] = lines[i];
    }
    if (siblings.count > 0) {
        place_siblings(loops, &siblings);
        count_children(loops, &siblings);
    }
}

/* Sets loops->consumed to what the positions of the root before `end` have read. */
static void skip_positions(struct loops *loops, size_t root, size_t end)
{
    size_t entity_count = loops->trace->calls.entity_count;
    memset(loops->consumed, 0, entity_count * sizeof *loops->consumed);
    struct series_reader counts;
    series_read(&loops->work, loops_series(loops, root, 0), &counts);
    for (size_t i = 0; i < end; i++)
        loops->consumed[entity_at(loops, root)->refs[i]] += (uint64_t)series_next(&counts);
    for (size_t i = entity_count; i-- > 0;) {
        const struct entity *body = entity_at(loops, i);
        for (size_t r = 0; body->type == ENTITY_BODY && loops->consumed[i] > 0 && r < body->ref_count; r++)
            loops->consumed[body->refs[r]] += (uint64_t)series_sum(loops_series(loops, i, r), loops->consumed[i]);
    }
}

void loops_place_lines(struct loops *loops, struct tree *tree)
{
    struct line *end = tree->lines + tree->line_count;
    bool is_whole = tree->first == 0 && tree->end == entity_at(loops, tree->root)->ref_count;
    arena_reset(&loops->work);
    for (struct line *line = tree->lines; line < end; line++) {
        line->trips = NULL;
        if (is_whole)
            loops->consumed[line->entity] = 0;
    }
    if (!is_whole && (tree->first == 0 || tree->first != loops->placed_end))
        skip_positions(loops, tree->root, tree->first);
    loops->placed_end = tree->end;
    for (struct line *top = tree->lines; top < end; top = top->end) {
        int64_t trips = top->is_cut ? (int64_t)(top->fixed_trips * top->copies)
                                    : series_at(loops_series(loops, tree->root, 0), top->position);
        set_trips(loops, top, (struct formula){.constant = trips});
        loops->pending[top->entity] = (uint64_t)trips;
        struct line **lines = tree->by_entity + (top - tree->lines), **last = lines + (top->end - top);
        for (size_t count; lines < last; lines += count) {
            for (count = 1; lines + count < last && lines[count]->entity == lines[0]->entity;)
                count++;
            place_symbol(loops, lines, count);
        }
    }
}
