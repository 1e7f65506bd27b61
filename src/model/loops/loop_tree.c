/* Unfolds a root into a tree of lines, and works out which of a symbol's stored values each line reads.
 *
 * All lines that show one symbol share its series, and each top-level loop reads a contiguous range of it. Inside the
 * loop, an index is a sum of strides if all trip counts on the way are constant. */
#include "model/loops/loop_tree.h"

#include <stdlib.h>

enum { MOST_LINES = 1 << 22 };

static const struct entity *entity_at(const struct loops *loops, size_t entity)
{
    return &loops->trace->calls.entities[entity];
}

static size_t child_count(const struct loops *loops, size_t entity)
{
    return entity_at(loops, entity)->type == ENTITY_TOKEN ? 0 : entity_at(loops, entity)->ref_count;
}

static void count_lines(struct loops *loops, size_t entity, size_t level, size_t *count)
{
    *count += child_count(loops, entity);
    if (*count > MOST_LINES || level >= LOOP_LEVELS)
        arena_fail(&loops->arena, "the calls are too irregular to list as loops");
    for (size_t i = 0; i < child_count(loops, entity); i++)
        count_lines(loops, entity_at(loops, entity)->refs[i], level + 1, count);
}

static struct line *unfold(const struct loops *loops, size_t entity, struct line *parent, struct line *next)
{
    for (size_t i = 0; i < child_count(loops, entity); i++) {
        struct line *line = next;
        *line = (struct line){.entity = entity_at(loops, entity)->refs[i], .position = i, .parent = parent};
        line->is_call = entity_at(loops, line->entity)->type == ENTITY_TOKEN;
        line->level = parent == NULL ? 0 : parent->level + 1;
        next = line->end = unfold(loops, line->entity, line, line + 1);
    }
    return next;
}

/* A body refers only to earlier entities, so descending order puts bodies before their contents. */
static int compare_lines(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;
    return a->entity != b->entity ? (a->entity < b->entity ? 1 : -1) : (a > b) - (a < b);
}

static void build_lines(struct loops *loops, struct tree *tree)
{
    count_lines(loops, tree->root, 0, &tree->line_count);
    tree->lines = ARENA_NEW(&loops->arena, struct line, tree->line_count);
    tree->by_entity = ARENA_NEW(&loops->arena, struct line *, tree->line_count);
    struct line *end = unfold(loops, tree->root, NULL, tree->lines);
    for (size_t i = 0; i < tree->line_count; i++)
        tree->by_entity[i] = &tree->lines[i];
    for (struct line *top = tree->lines; top < end; top = top->end)
        qsort(tree->by_entity + (top - tree->lines), (size_t)(top->end - top), sizeof(struct line *), compare_lines);
}

struct tree *loops_tree(struct loops *loops)
{
    struct arena *arena = &loops->arena;
    uint64_t key =
        hash_pair((uint64_t)loops->view.root << 32 | (uint32_t)loops->selected.thread, loops->selected.number);
    if (table_get(arena, &loops->trees, key) == 0) {
        struct tree *tree = ARENA_NEW(arena, struct tree, 1);
        tree->root = loops->view.root;
        build_lines(loops, tree);
        loops_align(loops, tree);
        table_put(arena, &loops->trees, key, arena_ref(arena, tree));
    }
    return arena_at(arena, (ref)table_get(arena, &loops->trees, key));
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

static void set_trips(struct loops *loops, struct line *line, struct formula trips)
{
    bool constant = formula_is_constant(&trips);
    if (constant && trips.constant <= 0)
        return;
    line->trips = arena_copy(&loops->view.arena, &trips, sizeof trips);
    line->steady_trips =
        constant && (line->parent == NULL || line->parent->steady_trips) ? (uint64_t)trips.constant : 0;
}

/* The lines of one symbol that run, within one top-level loop, and the indexes that they share. */
struct siblings {
    struct line **lines;
    size_t count;
    uint64_t first, total;
};

static void set_axes(struct loops *loops, struct line *line)
{
    struct space *space = &line->space;
    for (const struct line *loop = line; loop != NULL; loop = loop->parent)
        space->axis_count += loop->steady_trips > 1;
    space->axes = ARENA_NEW(&loops->view.arena, struct axis, space->axis_count);
    space->last = space->first;
    struct axis *axis = space->axes + space->axis_count;
    for (const struct line *loop = line; loop != NULL; loop = loop->parent) {
        if (loop->steady_trips > 1) {
            *--axis = (struct axis){loop->level, loop->steady_trips, loop->per_iteration};
            space->last += (axis->count - 1) * axis->stride;
        }
    }
}

/* Places lines whose trip counts are all constant. Sets each loop's per_iteration to the values it reads per trip. */
static void place_steady(struct loops *loops, const struct siblings *siblings)
{
    for (size_t i = 0; i < siblings->count; i++) {
        siblings->lines[i]->per_iteration = 0;
        for (struct line *loop = siblings->lines[i]->parent; loop != NULL; loop = loop->parent)
            loop->per_iteration = 0;
    }
    for (size_t i = 0; i < siblings->count; i++) {
        struct line *line = siblings->lines[i];
        line->space = (struct space){.first = siblings->first};
        for (const struct line *loop = line; loop->parent != NULL; loop = loop->parent)
            line->space.first += loop->parent->per_iteration - loop->per_iteration * loop->steady_trips;
        uint64_t runs = 1;
        for (struct line *loop = line; loop != NULL; runs *= loop->steady_trips, loop = loop->parent)
            loop->per_iteration += runs;
    }
    for (size_t i = 0; i < siblings->count; i++)
        set_axes(loops, siblings->lines[i]);
}

static void place_unsteady(struct loops *loops, const struct siblings *siblings)
{
    struct space space = {siblings->first, siblings->first + siblings->total - 1, siblings->count > 1, 0, NULL};
    if (!space.is_range_only && siblings->total > 1) {
        space.axes = arena_copy(&loops->view.arena, &(struct axis){LEVEL_RUN, siblings->total, 1}, sizeof(struct axis));
        space.axis_count = 1;
    }
    for (size_t i = 0; i < siblings->count; i++)
        siblings->lines[i]->space = space;
}

static void count_children(struct loops *loops, const struct siblings *siblings)
{
    size_t body = siblings->lines[0]->entity;
    for (size_t i = 0; i < child_count(loops, body); i++) {
        const struct series *counts = loops_series(loops, body, i);
        loops->pending[entity_at(loops, body)->refs[i]] += (uint64_t)wrapping_sub(
            series_sum(counts, siblings->first + siblings->total), series_sum(counts, siblings->first));
    }
    for (size_t i = 0; i < siblings->count; i++) {
        struct line *line = siblings->lines[i];
        for (struct line *child = line + 1; child < line->end; child = child->end)
            set_trips(loops, child, formula_fit(loops_series(loops, body, child->position), &line->space));
    }
}

static void place_symbol(struct loops *loops, struct line **lines, size_t count)
{
    size_t entity = lines[0]->entity;
    struct siblings siblings = {ARENA_NEW(&loops->view.arena, struct line *, count), 0, loops->consumed[entity],
                                loops->pending[entity]};
    loops->pending[entity] = 0;
    loops->consumed[entity] += siblings.total;
    bool steady = true;
    for (size_t i = 0; i < count; i++) {
        if (siblings.total == 0)
            lines[i]->trips = NULL;
        if (lines[i]->trips != NULL) {
            siblings.lines[siblings.count++] = lines[i];
            steady &= lines[i]->steady_trips != 0;
        }
    }
    if (siblings.count > 0) {
        (steady ? place_steady : place_unsteady)(loops, &siblings);
        count_children(loops, &siblings);
    }
}

void loops_place_lines(struct loops *loops, struct tree *tree)
{
    struct line *end = tree->lines + tree->line_count;
    loops->parsed = (struct table){0};
    for (struct line *line = tree->lines; line < end; line++) {
        line->trips = NULL;
        loops->consumed[line->entity] = 0;
    }
    for (struct line *top = tree->lines; top < end; top = top->end) {
        int64_t trips = series_at(loops_series(loops, tree->root, 0), top->position);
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
