/* Moves the calls before and after a loop into it, where they are its first or last trips.
 *
 * The tracer finds a loop from its second trip on, so with some sets of neighbours it records "A, 19 times B A, B".
 * Once the exchanges are unrolled, that can be seen to be "20 times A B", as on the other ranks. */
#include "model/loops/loop_tree.h"

/* A line with its children in an array, which is easier to rearrange. */
struct item {
    struct line *line;
    size_t child_count;
    struct item *children;
};

static uint64_t constant_trips(const struct line *line)
{
    return formula_is_constant(line->trips) ? (uint64_t)line->trips->constant : 0;
}

/* Returns whether a call reads what the one inside the loop at `level` would read in a trip, which may be negative. */
static bool continues_space(const struct space *outside, const struct space *inside, uint64_t level, int64_t trip)
{
    const struct axis *loop = space_axis(inside, level), *other = outside->axes;
    if (loop == NULL || outside->is_range_only || outside->axis_count + 1 != inside->axis_count ||
        outside->first != inside->first + (uint64_t)trip * loop->stride)
        return false;
    for (const struct axis *axis = inside->axes; axis < inside->axes + inside->axis_count; axis++) {
        if (axis == loop)
            continue;
        if (axis->count != other->count || axis->stride != other->stride || axis->level != other->level + (axis > loop))
            return false;
        other++;
    }
    return true;
}

static bool continues_item(const struct item *outside, const struct item *inside, uint64_t level, int64_t trip)
{
    const struct line *a = outside->line, *b = inside->line;
    if (a->is_call != b->is_call || constant_trips(a) == 0 || constant_trips(a) != constant_trips(b) ||
        outside->child_count != inside->child_count)
        return false;
    for (size_t i = 0; i < inside->child_count; i++)
        if (!continues_item(&outside->children[i], &inside->children[i], level, trip))
            return false;
    return !a->is_call || (a->entity == b->entity && memcmp(a->directions, b->directions, sizeof a->directions) == 0 &&
                           continues_space(&a->space, &b->space, level, trip));
}

static void add_trips(const struct item *item, uint64_t level, uint64_t before, uint64_t added)
{
    struct space *space = &item->line->space;
    for (size_t i = 0; i < space->axis_count; i++) {
        struct axis *axis = &space->axes[i];
        if (axis->level == level) {
            axis->count += added;
            space->first -= before * axis->stride;
            space->last += (added - before) * axis->stride;
            space->counts_runs = false;
        }
    }
    for (size_t i = 0; i < item->child_count; i++)
        add_trips(&item->children[i], level, before, added);
}

/* Extends the loop at index `at` of its siblings. Returns its new index. */
static size_t extend_loop(struct loops *loops, struct item *parent, size_t at)
{
    struct item *loop = &parent->children[at], *body = loop->children;
    size_t length = loop->child_count, before = 0, after = 0;
    uint64_t level = loop->line->level, trips = constant_trips(loop->line);
    if (length == 0 || trips == 0)
        return at;
    while (before < at && continues_item(loop - 1 - before, &body[length - 1 - before % length], level,
                                         -1 - (int64_t)(before / length)))
        before++;
    while (at + 1 + after < parent->child_count &&
           continues_item(loop + 1 + after, &body[after % length], level, (int64_t)(trips + after / length)))
        after++;
    size_t added = (before + after) / length;
    if (added == 0)
        return at;
    before = smaller(before, added * length);
    after = added * length - before;
    loop->children = ARENA_NEW(&loops->work, struct item, length);
    for (size_t i = 0; i < length; i++) {
        add_trips(&body[i], level, (i + before) / length, added);
        loop->children[(i + before) % length] = body[i];
    }
    loop->line->trips = loops_constant(loops, (int64_t)(trips + added));
    parent->children[at - before] = *loop;
    memmove(loop - before + 1, loop + 1 + after, (parent->child_count - at - 1 - after) * sizeof *loop);
    parent->child_count -= before + after;
    return at - before;
}

static struct item reroll(struct loops *loops, struct line *parent, struct line *first, const struct line *end)
{
    struct item item = {parent, 0, NULL};
    for (const struct line *line = first; line < end; line = line->end)
        item.child_count++;
    item.children = ARENA_NEW(&loops->work, struct item, item.child_count);
    for (size_t i = 0; first < end; first = first->end)
        item.children[i++] = reroll(loops, first, first + 1, first->end);
    for (size_t i = 0; i < item.child_count; i++)
        i = extend_loop(loops, &item, i);
    return item;
}

static struct line *flatten(const struct item *item, struct line *parent, struct line *next)
{
    for (size_t i = 0; i < item->child_count; i++) {
        struct line *line = next;
        *line = *item->children[i].line;
        line->parent = parent;
        next = line->end = flatten(&item->children[i], line, line + 1);
    }
    return next;
}

void loops_reroll(struct loops *loops, struct tree *tree)
{
    struct item top = reroll(loops, NULL, tree->lines, tree->lines + tree->line_count);
    tree->lines = ARENA_NEW(&loops->work, struct line, tree->line_count);
    tree->line_count = (size_t)(flatten(&top, NULL, tree->lines) - tree->lines);
}
