/* Words the calls that come in no fixed order, or whose stacks do not show their order. It claims only counts. */
#include "base/sort.h"
#include "model/outline/call_tree_lines.h"

#include <math.h>

static double step_gaps(const struct call_node *node)
{
    double gaps = 0;
    for (const struct step *step = node->steps_in; step != NULL; step = step->next_in)
        gaps += step->gaps;
    return gaps;
}

/* A named function, or else a single call. */
struct unit {
    struct call_node *node;
    double count, gaps; /* the count is 0 if it is unknown */
};

/* Units that run equally often. They mostly belong to one loop of the program. */
struct equals {
    const struct unit *units;
    size_t count;
    double cost;
};

/* Divides `outside`, a part of the gaps before a node, among its children. */
static double outside_part(const struct call_node *node, double outside, const struct call_node *child)
{
    return ratio_of(outside, node->gaps) * (child->gaps - step_gaps(child));
}

/* `outside` is the part of the node's gaps that has a line of its own. */
static void collect_units(struct arena *arena, struct vector *units, struct call_node *node, double outside,
                          bool is_vague)
{
    double gaps = fmax(0, node->gaps - outside);
    if (node->function != NULL)
        *VECTOR_PUSH(arena, units, struct unit) = (struct unit){node, node->calls, gaps + node->repeat_gaps};
    else if (callee_of(node) != NULL)
        *VECTOR_PUSH(arena, units, struct unit) = (struct unit){node, is_vague ? 0 : ceil(node->visits - 0.5), gaps};
    else
        for (struct call_node *child = node->children; child != NULL; child = child->next)
            collect_units(arena, units, child, outside_part(node, outside, child), is_vague);
}

static int most_frequent_first(const void *left, const void *right)
{
    double a = ((const struct unit *)left)->count, b = ((const struct unit *)right)->count;
    return (a < b) - (a > b);
}

static int dearest_first(const void *left, const void *right)
{
    double a = ((const struct equals *)left)->cost, b = ((const struct equals *)right)->cost;
    return (a < b) - (a > b);
}

void add_all_unordered(struct call_tree *tree, struct outline_line *parent, struct call_node *node, double outside)
{
    struct arena *arena = &tree->profile->view->arena;
    struct call_node **nodes = arena_array(arena, node->child_count, sizeof(void *));
    double *parts = ARENA_NEW(arena, double, node->child_count);
    size_t count = 0;
    for (struct call_node *child = node->children; child != NULL; child = child->next) {
        parts[count] = outside_part(node, outside, child);
        nodes[count++] = child;
    }
    add_unordered(tree, parent, nodes, parts, count, true);
}

/* Returns the address at which the stacks of some calls part, if they are worth looking up and have no better place. */
static const char *address_of(const struct call_tree *tree, const struct equals *group)
{
    static const double LARGE_SHARE = 0.05;
    const struct call_node *node = group->units[0].node;
    for (size_t i = 1; i < group->count; i++) {
        const struct call_node *other = group->units[i].node;
        while (other->parent != node->parent) {
            if (other->depth > node->depth)
                other = other->parent;
            else
                node = node->parent;
        }
    }
    bool has_name = node->place == NULL || node->place->function != NULL || node->place->file != NULL;
    return has_name || share_of(tree, group->cost) < LARGE_SHARE ? NULL : node->place->address;
}

/* Adds a function of which only the totals are known. */
static void add_totals(struct call_tree *tree, struct outline_line *parent, const struct unit *unit)
{
    struct call_node *node = unit->node;
    struct outline_line line = function_line(tree, &node);
    line.text = outline_format(tree->outline, "%s, in all", line.text);
    line.share += share_of(tree, unit->gaps);
    line.count = 1;
    add_all_unordered(tree, outline_add(tree->outline, parent, line), node, node->gaps - unit->gaps);
}

static void add_equals(struct call_tree *tree, struct outline_line *parent, const struct equals *group)
{
    struct outline *outline = tree->outline;
    double count = group->units[0].count, gaps = 0;
    if (count == 0) {
        add_totals(tree, parent, group->units);
        return;
    }
    const char *text = outline_format(outline, "%s%s", times_text(outline, count), parent->count == 1 ? "" : " in all");
    parent = outline_add(outline, parent,
                         (struct outline_line){LINE_GROUP, text, address_of(tree, group),
                                               .share = share_of(tree, group->cost), .count = count});
    for (size_t i = 0; i < group->count; i++)
        gaps += group->units[i].gaps;
    outline_add_computation(outline, parent, share_of(tree, gaps), "computation");
    for (const struct unit *unit = group->units; unit < group->units + group->count; unit++) {
        if (unit->node->function == NULL)
            add_node_lines(tree, parent, unit->node, (struct base){count, false});
        else
            add_single_call(tree, parent, unit->node);
    }
}

void add_unordered(struct call_tree *tree, struct outline_line *parent, struct call_node *const *nodes,
                   const double *outside, size_t node_count, bool is_vague)
{
    struct arena *arena = &tree->profile->view->arena;
    struct vector list = {0};
    for (size_t i = 0; i < node_count; i++)
        collect_units(arena, &list, nodes[i], outside[i], is_vague);
    struct unit *units = VECTOR_ITEMS(arena, &list, struct unit);
    struct equals *groups = ARENA_NEW(arena, struct equals, list.count);
    size_t count = 0;
    sort_items(arena, units, list.count, sizeof *units, most_frequent_first);
    for (const struct unit *unit = units; unit < units + list.count; unit++) {
        if (count == 0 || unit->count == 0 || groups[count - 1].units->count != unit->count)
            groups[count++].units = unit;
        groups[count - 1].count++;
        groups[count - 1].cost += unit->node->cost - unit->node->repeat_gaps + unit->gaps;
    }
    sort_items(arena, groups, count, sizeof *groups, dearest_first);
    for (size_t i = 0; i < count; i++)
        add_equals(tree, parent, &groups[i]);
}
