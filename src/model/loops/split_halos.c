/* Splits the loops of a halo exchange whose inner trip counts follow a pattern. In an exchange axis by axis, a rank at
 * a border may have 1, 2 and 2 neighbours. Each trip of the pattern gets its own copy of the loop's body, in which the
 * counts are constant. Only then does each call have a known place, so that unroll_halos.c can tell its direction.
 *
 * If a step ends with the call that it starts with, the tracer joins the two, and only the first trip is different.
 * That trip is peeled off, and reroll_loops.c puts it back. */
#include "model/loops/loop_tree.h"

enum { MOST_ROUNDS = 3, MOST_SPLIT_LINES = 4096, PEEL = 0 /* in place of a number of copies */ };

/* Returns whether the line has calls to neighbours, which make at most two exchanges in `period` trips of the loop. A
 * solver's iterations vary too, but they repeat whole exchanges. */
static bool is_part_of_exchange(struct loops *loops, const struct line *line, const struct line *loop, uint64_t period)
{
    for (const struct line *call = line; call < line->end; call++) {
        uint32_t params = call->is_call && call->trips != NULL ? loops_halo_params(loops, call->entity) : 0;
        if (params == 0)
            continue;
        const struct series *peers = loops_param_series(loops, call->entity, (size_t)__builtin_ctz(params));
        int64_t codes[2 * LONGEST_EXCHANGE];
        uint64_t calls = call->space.last - call->space.first + 1, count = smaller(calls, COUNT_OF(codes));
        for (uint64_t i = 0; i < count; i++)
            codes[i] = series_at(peers, call->space.first + i);
        uint64_t periods = larger(1, (loop->space.last - loop->space.first + 1) / period);
        return calls / periods <= 2 * shortest_period(codes, count);
    }
    return false;
}

static bool is_constant_after_first(struct loops *loops, const struct series *counts, struct space space,
                                    uint64_t level)
{
    const struct axis *original = space_axis(&space, level);
    if (original == NULL || original->count <= 2)
        return false;
    struct axis *axes = arena_copy(&loops->work, space.axes, space.axis_count * sizeof *axes);
    axes[original - space.axes].count--;
    space.first += original->stride;
    space.axes = axes;
    return period_along(counts, &space, level) == 1;
}

static size_t copies_needed(struct loops *loops, const struct line *loop)
{
    uint64_t copies = 1;
    for (const struct line *line = loop + 1; loop->copies == 1 && line < loop->end; line++) {
        if (line->trips == NULL || line->fixed_trips != 0)
            continue;
        struct space space = counts_space(line, line->parent->space);
        const struct series *counts = loops_series(loops, line->parent->entity, line->position);
        uint64_t period = period_along(counts, &space, loop->level);
        if (period != 1 && is_constant_after_first(loops, counts, space, loop->level) &&
            is_part_of_exchange(loops, line, loop, 1) && !is_part_of_exchange(loops, line, loop, loop->fixed_trips))
            return PEEL;
        if (period > 1 && is_part_of_exchange(loops, line, loop, period))
            copies = common_period(copies, period, loop->fixed_trips);
    }
    return copies <= LONGEST_EXCHANGE ? copies : 1;
}

/* Returns the end of the new lines, or NULL if there is no room. */
static struct line *copy_lines(const struct tree *tree, const uint8_t *splits, const struct line *first,
                               const struct line *end, struct line *parent, size_t copy, struct line *next,
                               const struct line *limit)
{
    for (const struct line *original = first; next != NULL && original < end; original = original->end) {
        uint8_t split = splits[original - tree->lines], copies = split == PEEL ? 1 : split;
        for (int part = 0; next != NULL && part <= (split == PEEL); part++) {
            if (next == limit)
                return NULL;
            struct line *line = next++;
            *line = *original;
            line->parent = parent;
            line->is_cut |= split != 1;
            line->copy = (uint8_t)(line->copy + copy);
            line->copies = (uint8_t)(line->copies * copies);
            line->fixed_trips = split != PEEL ? line->fixed_trips / copies : part == 0 ? 1 : line->fixed_trips - 1;
            for (size_t i = 0; next != NULL && i < copies; i++)
                next = copy_lines(tree, splits, original + 1, original->end, line, i, next, limit);
            line->end = next;
        }
    }
    return next;
}

static bool split_once(struct loops *loops, struct tree *tree)
{
    uint8_t *splits = ARENA_NEW(&loops->work, uint8_t, tree->line_count);
    bool changes = false;
    for (size_t i = 0; i < tree->line_count; i++) {
        splits[i] = (uint8_t)(tree->lines[i].trips != NULL && tree->lines[i].fixed_trips > 1
                                  ? copies_needed(loops, &tree->lines[i])
                                  : 1);
        changes |= splits[i] != 1;
    }
    if (!changes)
        return false;
    struct line *lines = ARENA_NEW(&loops->part, struct line, MOST_SPLIT_LINES);
    const struct line *end =
        copy_lines(tree, splits, tree->lines, tree->lines + tree->line_count, NULL, 0, lines, lines + MOST_SPLIT_LINES);
    if (end == NULL)
        return false;
    tree->lines = lines;
    tree->line_count = (size_t)(end - lines);
    tree_sort_lines(&loops->part, tree);
    return true;
}

struct tree loops_split_halos(struct loops *loops, struct tree tree)
{
    arena_reset(&loops->part);
    for (int round = 0; round < MOST_ROUNDS && split_once(loops, &tree); round++)
        loops_place_lines(loops, &tree);
    return tree;
}
