/* Words a call tree as lines of an outline. A line runs once for each run of the line around it, unless it says how
 * often. */
#include "model/outline/call_tree_lines.h"

#include <math.h>

const char *times_text(struct outline *outline, double count)
{
    return count < 1.5 ? "once" : outline_format(outline, "%s times", format_count(count).text);
}

static const char *rounds_text(struct outline *outline, double rounds)
{
    return rounds < 1.05 ? "mostly 1 round" : outline_format(outline, "about %s rounds", format_mean(rounds).text);
}

static const char *frequency(struct outline *outline, double count, struct base base)
{
    if (fabs(count - base.count) < 0.5)
        return "";
    if (base.count < 1.5 || count > base.count || count < 1.5)
        return outline_format(outline, ", %s%s", times_text(outline, count), base.count == 1 ? "" : " in all");
    if (!base.is_rounds)
        return outline_format(outline, ", %s out of %s", times_text(outline, count), format_count(base.count).text);
    if (count > 0.99 * base.count)
        return ", in nearly every round";
    if (count > 0.55 * base.count)
        return outline_format(outline, ", in %s of the rounds", format_percent(count / base.count).text);
    return outline_format(outline, ", 1 round in %s (%s)", format_mean(base.count / count).text,
                          times_text(outline, count));
}

/* A node's function is that of its parent, and so goes without saying, unless the node is at the top. */
static const char *comment_of(struct outline *outline, const struct call_node *node)
{
    const struct stack_place *place = node->place;
    if (place == NULL)
        return NULL;
    if (place->file != NULL)
        return outline_format(outline, "%s:%d", place->file, place->line);
    if (place->function != NULL)
        return node->depth > 1 ? NULL : outline_format(outline, "in %s", place->function);
    return NULL;
}

/* Returns where a cycle is in the source. An address is better than nothing. */
static const char *comment_of_cycle(struct outline *outline, const struct cycle *cycle)
{
    const struct stack_place *place = cycle->nodes[0]->place;
    if (place == NULL || place->file == NULL)
        return place != NULL && place->function == NULL ? place->address : comment_of(outline, cycle->nodes[0]);
    int first = place->line, last = place->line;
    for (size_t i = 0; i < cycle->count; i++) {
        const struct stack_place *other = cycle->nodes[i]->place;
        if (other != NULL && other->file == place->file && other->function == place->function) {
            first = other->line < first ? other->line : first;
            last = other->line > last ? other->line : last;
        }
    }
    return outline_format(outline, first == last ? "%s:%d" : "%s:%d-%d", place->file, first, last);
}

static struct outline_line call_line(struct call_tree *tree, const struct call_node *leaf, double visits)
{
    struct outline *outline = tree->outline;
    struct outline_line line = {LINE_CALL,
                                .name = call_stacks_intern(&outline->stacks, leaf->function->name),
                                .share = share_of(tree, leaf->cost),
                                .count = leaf->calls,
                                .bytes = leaf->bytes,
                                .file = leaf->file};
    line.is_pinned = leaf->function->is_unfinished;
    if (line.is_pinned)
        line.name = outline_format(outline, "unfinished %s", line.name);
    line.text = outline_describe_calls(outline, &line, visits, true);
    return line;
}

static void add_call_line(struct call_tree *tree, struct outline_line *parent, const struct call_node *leaf,
                          struct outline_line line, double runs)
{
    line.comment = comment_of(tree->outline, leaf);
    parent = outline_add(tree->outline, parent, line);
    for (const struct call_node *inner = leaf->children; inner != NULL; inner = inner->next) {
        line = call_line(tree, inner, runs);
        line.bars = 1;
        outline_add(tree->outline, parent, line);
    }
}

void add_single_call(struct call_tree *tree, struct outline_line *parent, const struct call_node *leaf)
{
    struct outline_line line = call_line(tree, leaf, leaf->calls);
    line.share -= share_of(tree, leaf->repeat_gaps);
    add_call_line(tree, parent, leaf, line, leaf->calls);
}

static void add_call(struct call_tree *tree, struct outline_line *parent, const struct call_node *leaf,
                     const char *how_often)
{
    static const double LEAST_COMPUTATION = 0.005;
    struct outline *outline = tree->outline;
    double computation = share_of(tree, leaf->repeat_gaps);
    struct outline_line line = call_line(tree, leaf, leaf->visits);
    if (computation < LEAST_COMPUTATION) {
        line.text = outline_format(outline, "%s%s", line.text, how_often);
        add_call_line(tree, parent, leaf, line, leaf->visits);
        return;
    }
    const char *text = outline_format(outline, "%s%s", rounds_text(outline, leaf->calls / leaf->visits), how_often);
    parent =
        outline_add(outline, parent, (struct outline_line){LINE_LOOP, text, .share = line.share, .count = leaf->calls});
    outline_add_computation(outline, parent, computation, "computation");
    add_single_call(tree, parent, leaf);
}

static void add_children(struct call_tree *tree, struct outline_line *parent, struct call_node *node, struct base base,
                         bool is_own);

struct outline_line function_line(struct call_tree *tree, struct call_node **node)
{
    struct outline *outline = tree->outline;
    const char *address = (*node)->place->address, *comment = comment_of(outline, *node);
    const char *first = callee_of(*node), *last = first;
    while ((*node)->child_count == 1 && (*node)->children->function == NULL) {
        *node = (*node)->children;
        last = callee_of(*node) != NULL ? callee_of(*node) : last;
        first = first != NULL ? first : last;
    }
    struct outline_line line = {
        LINE_BLOCK, first, comment, first, share_of(tree, (*node)->cost), .count = (*node)->visits};
    if (first != last)
        line.text = outline_format(outline, "%s > %s", first, last);
    if (first == NULL) {
        line.type = LINE_GROUP;
        line.text = outline_format(outline, "from %s", address);
    }
    return line;
}

void add_node_lines(struct call_tree *tree, struct outline_line *parent, struct call_node *node, struct base base)
{
    static const double LARGE_SHARE = 0.02;
    struct outline *outline = tree->outline;
    const char *how_often = frequency(outline, node->visits, base);
    if (node->function != NULL) {
        add_call(tree, parent, node, how_often);
        return;
    }
    struct outline_line line = function_line(tree, &node);
    /* An address tells little, so a line for it is not worth its room if its children get lines too. */
    if (line.type == LINE_GROUP && line.share >= LARGE_SHARE) {
        add_children(tree, parent, node, base, false);
        return;
    }
    line.text = outline_format(outline, "%s%s", line.text, how_often);
    add_children(tree, outline_add(outline, parent, line), node, (struct base){node->visits, false}, true);
}

/* Returns the computation before a cycle's nodes, after either one of them or a sibling from index `first` on. */
static double gaps_before(const struct cycle *cycle, const struct call_node *node, bool is_inside, size_t first)
{
    double gaps = 0;
    for (const struct step *step = node->steps_in; step != NULL; step = step->next_in) {
        size_t from = step->from->index;
        bool is_own = from >= cycle->first && (!step->is_outer || cycle->parts != NULL);
        gaps += is_own == is_inside && from >= first ? step->gaps : 0;
    }
    return gaps;
}

static double cost_in(const struct cycle *cycle, const struct call_node *node)
{
    return node->cost + gaps_before(cycle, node, true, 0);
}

static double cost_of(const struct cycle *cycle)
{
    double cost = 0;
    for (size_t i = 0; i < cycle->count; i++)
        cost += cost_in(cycle, cycle->nodes[i]);
    return cost;
}

static void add_member(struct call_tree *tree, struct outline_line *parent, const struct cycle *cycle,
                       struct call_node *node, struct base base, const char *computation)
{
    outline_add_computation(tree->outline, parent, share_of(tree, gaps_before(cycle, node, true, 0)), computation);
    add_node_lines(tree, parent, node, base);
}

static void add_cycles(struct call_tree *tree, struct outline_line *parent, const struct cycle *cycles, size_t count,
                       struct base base, bool is_own);

/* If the cycle is all that its parent holds, the two share a line. */
static void add_cycle(struct call_tree *tree, struct outline_line *parent, const struct cycle *cycle, struct base base,
                      bool is_alone)
{
    struct outline *outline = tree->outline;
    double rounds = cycle->rounds / cycle->entries;
    const char *text = !cycle->is_ordered ? "in no fixed order" : rounds_text(outline, rounds);
    if (is_alone) {
        parent->open_text = outline_format(outline, "%s, %s", parent->text, text);
    } else {
        text = outline_format(outline, "%s%s", text, cycle->is_ordered ? frequency(outline, cycle->entries, base) : "");
        parent = outline_add(outline, parent,
                             (struct outline_line){LINE_BLOCK, text, comment_of_cycle(outline, cycle),
                                                   .share = share_of(tree, cost_of(cycle)), .count = base.count});
    }
    if (!cycle->is_ordered) {
        double *outside = ARENA_NEW(&tree->profile->view->arena, double, cycle->count);
        for (size_t i = 0; i < cycle->count; i++)
            outside[i] = cycle->nodes[i]->gaps - gaps_before(cycle, cycle->nodes[i], true, 0);
        add_unordered(tree, parent, cycle->nodes, outside, cycle->count, cycle->is_vague);
        return;
    }
    parent->type = parent->type == LINE_BLOCK ? LINE_LOOP : parent->type;
    parent->rounds = cycle->rounds;
    parent->count = is_alone ? parent->count : cycle->rounds;
    base = (struct base){cycle->rounds, true};
    if (cycle->parts != NULL) {
        add_cycles(tree, parent, cycle->parts, cycle->part_count, base, false);
        return;
    }
    /* The program may leave the function between two rounds, and call it again. */
    for (size_t i = 0; i < cycle->count; i++)
        add_member(tree, parent, cycle, cycle->nodes[i], base,
                   i == 0 && is_alone && cycle->entries > 1 ? "computation, here or in the caller" : "computation");
}

static void add_cycles(struct call_tree *tree, struct outline_line *parent, const struct cycle *cycles, size_t count,
                       struct base base, bool is_own)
{
    for (const struct cycle *cycle = cycles; cycle < cycles + count; cycle++) {
        double gaps = 0;
        for (size_t i = 0; i < cycle->count; i++)
            gaps += gaps_before(cycle, cycle->nodes[i], false, cycles->first);
        outline_add_computation(tree->outline, parent, share_of(tree, gaps), "computation");
        if (cycle->count == 1)
            add_node_lines(tree, parent, cycle->nodes[0], base);
        else
            add_cycle(tree, parent, cycle, base, count == 1 && is_own);
    }
}

/* `is_own` says whether `parent` is the node's own line. */
static void add_children(struct call_tree *tree, struct outline_line *parent, struct call_node *node, struct base base,
                         bool is_own)
{
    size_t count;
    const struct cycle *cycles = find_cycles(&tree->profile->view->arena, node, &count);
    add_cycles(tree, parent, cycles, count, base, is_own);
}

static bool has_names(const struct call_tree *tree)
{
    double named = 0, all = 0;
    for (const struct call_node *node = tree->top.children; node != NULL; node = node->next) {
        named += node->place == NULL || node->place->function != NULL ? node->cost + node->gaps : 0;
        all += node->cost + node->gaps;
    }
    return named >= all / 2;
}

void call_tree_add_lines(struct call_tree *tree, struct outline_line *parent)
{
    outline_add_computation(tree->outline, parent, share_of(tree, tree->profile->first_gap), "computation");
    if (parent->type != LINE_PHASE || has_names(tree)) {
        add_children(tree, parent, &tree->top, (struct base){1, false}, false);
        return;
    }
    /* Stacks that are both cut short and without names give a tree that is of no help. */
    parent->open_text = outline_format(tree->outline, "%s, in no fixed order", parent->text);
    add_all_unordered(tree, parent, &tree->top, 0);
}

/* Complete stacks already tell the parts of the run apart, so this does not look inside those. */
static double unordered_cost(struct call_tree *tree, struct call_node *node)
{
    size_t count;
    const struct cycle *cycles = find_cycles(&tree->profile->view->arena, node, &count);
    double cost = 0;
    for (const struct cycle *cycle = cycles; cycle < cycles + count; cycle++) {
        cost += cycle->is_ordered ? 0 : cost_of(cycle);
        for (size_t i = 0; i < cycle->count && cycle->is_ordered; i++)
            if (cycle->nodes[i]->function == NULL && !cycle->nodes[i]->is_rooted)
                cost += unordered_cost(tree, cycle->nodes[i]);
    }
    return cost;
}

double call_tree_disorder(struct call_tree *tree)
{
    return ratio_of(unordered_cost(tree, &tree->top), tree->top.cost);
}
