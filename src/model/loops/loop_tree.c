/* Unfolds the positions of a root into a tree of lines. */
#include "model/loops/loop_tree.h"

#include <stdlib.h>

/* Bodies that share their contents could unfold into far more lines than a forged file has bytes. */
enum { MOST_LINES = 1 << 22, LINES_FOR_EACH_POSITION = 64 };
static const char TOO_MANY_LINES[] = "the calls are too irregular to list as loops";

static size_t child_count(const struct entity *entity)
{
    return entity->type == ENTITY_BODY ? entity->ref_count : 0;
}

void loops_measure_symbols(struct loops *loops)
{
    const struct calls_section *calls = &loops->trace->calls;
    uint8_t *heights = ARENA_NEW(&loops->scratch, uint8_t, calls->entity_count);
    loops->line_counts = ARENA_NEW(&loops->arena, uint32_t, calls->entity_count);
    loops->consumed = ARENA_NEW(&loops->arena, uint64_t, calls->entity_count);
    loops->pending = ARENA_NEW(&loops->arena, uint64_t, calls->entity_count);
    for (size_t i = 0; i < calls->entity_count; i++) {
        const struct entity *entity = &calls->entities[i];
        uint64_t lines = 1;
        for (size_t r = 0; r < child_count(entity); r++) {
            lines += loops->line_counts[entity->refs[r]];
            heights[i] = (uint8_t)larger(heights[i], heights[entity->refs[r]] + 1U);
        }
        /* Unrolling may put one more loop around a call. */
        if (lines > MOST_LINES || heights[i] >= LOOP_LEVELS - 1)
            arena_fail(&loops->arena, TOO_MANY_LINES);
        loops->line_counts[i] = (uint32_t)lines;
        if (entity->type == ENTITY_ROOT &&
            loops_line_count(loops, i, 0, entity->ref_count) > MOST_LINES + LINES_FOR_EACH_POSITION * entity->ref_count)
            arena_fail(&loops->arena, TOO_MANY_LINES);
    }
    arena_reset(&loops->scratch);
}

size_t loops_line_count(const struct loops *loops, size_t root, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += loops->line_counts[loops->trace->calls.entities[root].refs[i]];
    return count;
}

size_t loops_root_cut(const struct loops *loops, size_t root, size_t first, size_t lines)
{
    const struct entity *entity = &loops->trace->calls.entities[root];
    size_t end = first;
    for (size_t count = 0; end < entity->ref_count; end++)
        if ((count += loops->line_counts[entity->refs[end]]) > lines && end > first)
            break;
    return end;
}

static struct line *unfold(const struct entity *entities, const struct entity *owner, size_t first, size_t end,
                           struct line *parent, struct line *next)
{
    for (size_t i = first; i < end; i++) {
        struct line *line = next;
        const struct entity *entity = &entities[owner->refs[i]];
        *line = (struct line){.is_call = entity->type == ENTITY_TOKEN,
                              .directions = {DIRECTION_ANY, DIRECTION_ANY},
                              .copies = 1,
                              .entity = owner->refs[i],
                              .level = parent == NULL ? 0 : parent->level + 1,
                              .position = i,
                              .parent = parent};
        next = line->end = unfold(entities, entity, 0, child_count(entity), line, line + 1);
    }
    return next;
}

/* A body refers only to earlier entities, so descending order puts bodies before their contents. */
static int compare_lines(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;
    return a->entity != b->entity ? (a->entity < b->entity ? 1 : -1) : (a > b) - (a < b);
}

void tree_sort_lines(struct arena *arena, struct tree *tree)
{
    tree->by_entity = ARENA_NEW(arena, struct line *, tree->line_count);
    for (size_t i = 0; i < tree->line_count; i++)
        tree->by_entity[i] = &tree->lines[i];
    for (struct line *top = tree->lines; top < tree->lines + tree->line_count; top = top->end)
        qsort(tree->by_entity + (top - tree->lines), (size_t)(top->end - top), sizeof(struct line *), compare_lines);
}

struct tree loops_unfold(struct loops *loops, struct arena *arena, size_t root, size_t first, size_t end)
{
    const struct entity *entities = loops->trace->calls.entities;
    size_t count = loops_line_count(loops, root, first, end);
    struct tree tree = {root, first, end, count, ARENA_NEW(arena, struct line, count), NULL, NULL};
    unfold(entities, &entities[root], first, end, NULL, tree.lines);
    tree_sort_lines(arena, &tree);
    return tree;
}
