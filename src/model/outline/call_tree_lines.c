/* Words a call tree as lines of an outline. A line runs once for each run of the line around it, unless it says how
 * often. */
#include "model/outline/call_tree.h"

#include <math.h>

/* What a line's count is compared with. */
struct base {
    double count; /* ONLY_TOTALS if there is nothing to compare it with */
    bool is_rounds;
    bool is_vague; /* the visits of functions mean nothing */
    /* If set, the rounds are those of this member of the cycle. */
    const struct call_node *busiest;
};

static const char *times_text(struct outline *outline, double count)
{
    return count < 1.5 ? "once" : outline_format(outline, "%s times", format_count(count).text);
}

static const char *range_text(struct outline *outline, struct count_range range)
{
    return range.least == range.most
               ? outline_format(outline, "%s", format_count(range.least).text)
               : outline_format(outline, "%s to %s", format_count(range.least).text, format_count(range.most).text);
}

static const char *rounds_text(struct outline *outline, double rounds, double entries,
                               const struct round_count *counted, bool is_total)
{
    struct count_range range = rounds_at_a_time(counted);
    if (range.most == 0 || is_total)
        return outline_format(outline, "%s%s rounds in all", range.most == 0 ? "about " : "",
                              format_count(rounds).text);
    if (entries < 1.5 || range.least == range.most)
        return outline_format(outline, "%s rounds%s", range_text(outline, range), entries < 1.5 ? "" : " each time");
    return outline_format(outline, "%s rounds (%s in all)", range_text(outline, range), format_count(rounds).text);
}

/* One interval alone may be chance. */
static bool is_regular(const struct intervals *intervals)
{
    return intervals->occasions >= 3 && intervals->range.least == intervals->range.most;
}

/* `intervals` may be NULL. */
static const char *frequency(struct outline *outline, double count, const struct intervals *intervals, struct base base)
{
    const char *times = times_text(outline, count);
    if (fabs(count - base.count) < 0.5 && base.busiest == NULL)
        return "";
    /* A range of intervals tells something only for what is rare. */
    if (base.is_rounds && intervals != NULL && intervals->occasions >= 3 && intervals->range.least > 1) {
        const char *every = range_text(outline, intervals->range);
        return intervals->occasions == count ? outline_format(outline, ", %s, every %s rounds", times, every)
                                             : outline_format(outline, ", %s, in bursts every %s rounds", times, every);
    }
    if (base.count < 1.5 || count > base.count || count < 1.5 || base.count == ONLY_TOTALS || base.busiest != NULL)
        return outline_format(outline, ", %s%s", times, base.count == 1 ? "" : " in all");
    if (base.is_rounds)
        return outline_format(outline, ", in %s of the rounds", format_count(count).text);
    return outline_format(outline, ", %s out of %s", times, format_count(base.count).text);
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

struct outline_line call_line(struct call_tree *tree, const struct call_node *leaf)
{
    struct outline *outline = tree->outline;
    struct outline_line line = {LINE_CALL,
                                .name = call_stacks_intern(&outline->stacks, leaf->function->name),
                                .share = share_of(tree, leaf->cost),
                                .count = leaf->calls,
                                .sizes = leaf->sizes,
                                .file = leaf->file};
    line.is_pinned = leaf->function->is_unfinished;
    if (line.is_pinned)
        line.name = outline_format(outline, "unfinished %s", line.name);
    return line;
}

/* Adds a line for the calls of a leaf in one of `runs` runs. */
static struct outline_line *add_call_line(struct call_tree *tree, struct outline_line *parent,
                                          const struct call_node *leaf, double runs, const char *how_often)
{
    struct outline *outline = tree->outline;
    struct outline_line line = call_line(tree, leaf);
    line.text = outline_format(outline, "%s%s", outline_describe_calls(outline, &line, runs, true), how_often);
    line.comment = comment_of(outline, leaf);
    line.bars = parent->type == LINE_CALL;
    parent = outline_add(outline, parent, line);
    for (const struct call_node *inner = leaf->children; inner != NULL; inner = inner->next)
        add_call_line(tree, parent, inner, runs, "");
    return parent;
}

static void add_call(struct call_tree *tree, struct outline_line *parent, const struct call_node *leaf,
                     const char *how_often, struct base base)
{
    static const double LEAST_COMPUTATION = 0.005;
    struct outline *outline = tree->outline;
    double computation = share_of(tree, leaf->repeat_gaps);
    struct count_range range = rounds_at_a_time(&leaf->counted);
    bool is_total = base.count == ONLY_TOTALS, varies = range.least != range.most;
    if (computation < LEAST_COMPUTATION) {
        add_call_line(tree, parent, leaf, is_total || varies ? ONLY_TOTALS : leaf->visits,
                      is_total || varies ? "" : how_often);
        return;
    }
    const char *rounds = rounds_text(outline, leaf->calls, leaf->visits, &leaf->counted, is_total);
    struct outline_line line = {LINE_LOOP, outline_format(outline, "%s%s", rounds, is_total ? "" : how_often),
                                .share = share_of(tree, leaf->cost), .count = leaf->calls};
    parent = outline_add(outline, parent, line);
    outline_add_computation(outline, parent, computation, "computation");
    add_call_line(tree, parent, leaf, leaf->calls, "")->share -= computation;
}

static void add_cycles(struct call_tree *tree, struct outline_line *parent, const struct cycle *cycles, size_t count,
                       struct base base, bool is_own);

/* Returns the name of the function that a node other than a leaf calls, or NULL. */
static const char *callee_of(const struct call_node *node)
{
    return node->children == NULL ? NULL : node->children->place->function;
}

/* A chain of functions that each call only the next takes one line. Moves `node` to the end of the chain. */
static struct outline_line function_line(struct call_tree *tree, struct call_node **node)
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

static void add_node_lines(struct call_tree *tree, struct outline_line *parent, struct call_node *node,
                           struct base base)
{
    static const double LARGE_SHARE = 0.02;
    struct outline *outline = tree->outline;
    /* How the rounds of the busiest node fall into visits only tells when the other nodes run. */
    bool is_total = base.is_vague || node == base.busiest;
    const char *how_often =
        is_total ? "" : frequency(outline, node->visits, base.busiest ? &node->in_busiest : &node->in_rounds, base);
    struct base own = {is_total ? ONLY_TOTALS : node->visits, .is_vague = base.is_vague};
    if (node->function != NULL) {
        add_call(tree, parent, node, how_often, is_total ? own : base);
        return;
    }
    struct outline_line line = function_line(tree, &node);
    /* An address tells little, so a line for it is not worth its room if its children get lines too. */
    if (line.type == LINE_GROUP && line.share >= LARGE_SHARE && !is_total && how_often[0] == '\0') {
        add_cycles(tree, parent, node->cycles, node->cycle_count, own, false);
        return;
    }
    line.text = outline_format(outline, "%s%s", line.text, how_often);
    line.type = line.share >= LARGE_SHARE ? LINE_BLOCK : line.type;
    line.count = own.count;
    add_cycles(tree, outline_add(outline, parent, line), node->cycles, node->cycle_count, own, true);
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

/* Steps that differ only in what they do now and then look like nested loops with an uneven inner count. They are one
 * loop if no other node is in each of the outer rounds, or if the others come as regularly in the inner rounds. */
static bool is_one_loop(const struct cycle *cycle)
{
    if (cycle->busiest == NULL)
        return false;
    struct count_range range = rounds_at_a_time(cycle->busiest_rounds);
    const struct cycle *part = cycle->busiest->part, *around = part != NULL && part->count > 1 ? part : cycle;
    size_t in_busiest = 0, in_rounds = 0;
    bool has_own_rounds = !around->is_counted || around->parts != NULL;
    for (size_t i = 0; i < cycle->count; i++) {
        const struct call_node *node = cycle->nodes[i];
        if (node == cycle->busiest)
            continue;
        in_busiest += is_regular(&node->in_busiest);
        in_rounds += is_regular(&node->in_rounds) && cycle->is_counted && cycle->parts == NULL;
        has_own_rounds |= node->part == part && node->visits == around->rounds;
    }
    return range.least != range.most && (!has_own_rounds || (in_busiest > 0 && in_busiest >= in_rounds));
}

static const char *name_of(const struct call_node *node)
{
    return node->function != NULL ? node->function->name : callee_of(node) ? callee_of(node) : node->place->address;
}

/* If the cycle is all that its parent holds, the two share a line. */
static void add_cycle(struct call_tree *tree, struct outline_line *parent, const struct cycle *cycle, struct base base,
                      bool is_alone)
{
    struct outline *outline = tree->outline;
    struct base inner = {ONLY_TOTALS, .is_vague = base.is_vague || cycle->is_vague};
    const char *text = cycle->is_ordered ? "repeatedly" : "in no fixed order";
    if (is_one_loop(cycle)) {
        inner = (struct base){cycle->busiest_rounds->now, true, .busiest = cycle->busiest};
        text = outline_format(outline, "one loop, whose rounds are those of %s",
                              call_stacks_intern(&outline->stacks, name_of(cycle->busiest)));
    } else if (cycle->is_counted) {
        inner = (struct base){cycle->rounds, .is_rounds = true};
        text = rounds_text(outline, cycle->rounds, cycle->entries, &cycle->counted,
                           base.is_vague || (is_alone && base.count == ONLY_TOTALS));
    }
    if (is_alone) {
        parent->open_text = outline_format(outline, "%s, %s", parent->text, text);
        /* Other lines are measured in the rounds of this one, so it has them even when it is folded. */
        if (base.count == ONLY_TOTALS && inner.is_rounds && !base.is_vague) {
            parent->text = parent->open_text;
            parent->count = inner.count;
        }
    } else {
        if (inner.is_rounds && !base.is_vague)
            text = outline_format(outline, "%s%s", text, frequency(outline, cycle->entries, NULL, base));
        parent = outline_add(outline, parent,
                             (struct outline_line){LINE_BLOCK, text, comment_of_cycle(outline, cycle),
                                                   .share = share_of(tree, cost_of(cycle)), .count = inner.count});
    }
    parent->type = parent->type == LINE_BLOCK && inner.is_rounds ? LINE_LOOP : parent->type;
    parent->rounds = inner.count;
    if (cycle->parts != NULL && inner.busiest == NULL) {
        add_cycles(tree, parent, cycle->parts, cycle->part_count, inner, false);
        return;
    }
    for (size_t i = 0; i < cycle->count; i++) {
        /* The program may leave the function between two rounds, and call it again. */
        bool may_be_outside = i == 0 && is_alone && cycle->entries > 1;
        outline_add_computation(outline, parent, share_of(tree, gaps_before(cycle, cycle->nodes[i], true, 0)),
                                may_be_outside ? "computation, here or in the caller" : "computation");
        add_node_lines(tree, parent, cycle->nodes[i], inner);
    }
}

/* `is_own` says whether `parent` is the line of the node that has these cycles. */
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

/* A program without symbols may still spend its time in libraries that have them. */
static double named_cost(const struct call_node *parent)
{
    double cost = 0;
    for (const struct call_node *node = parent->children; node != NULL; node = node->next) {
        if (node->place == NULL || node->place->function != NULL)
            cost += node->cost + node->gaps;
        else if (node->function == NULL)
            cost += named_cost(node);
    }
    return cost;
}

void call_tree_add_lines(struct call_tree *tree, struct outline_line *parent)
{
    /* Stacks that are both cut short and without names give a tree that is of no help. */
    if (tree->outline->order.is_known && named_cost(&tree->top) < tree->top.cost / 2 &&
        (parent->type == LINE_PHASE || call_tree_is_disordered(tree))) {
        add_recurring_sites(tree, parent);
        return;
    }
    count_rounds(tree);
    outline_add_computation(tree->outline, parent, share_of(tree, tree->profile->first_gap), "computation");
    add_cycles(tree, parent, tree->top.cycles, tree->top.cycle_count, (struct base){.count = 1}, false);
}

/* Complete stacks already tell the parts of the run apart, so this does not look inside those. */
static double unordered_cost(const struct call_node *node)
{
    double cost = 0;
    for (const struct cycle *cycle = node->cycles; cycle < node->cycles + node->cycle_count; cycle++) {
        cost += cycle->is_ordered ? 0 : cost_of(cycle);
        for (size_t i = 0; i < cycle->count && cycle->is_ordered; i++)
            if (cycle->nodes[i]->function == NULL && !cycle->nodes[i]->is_rooted)
                cost += unordered_cost(cycle->nodes[i]);
    }
    return cost;
}

bool call_tree_is_disordered(const struct call_tree *tree)
{
    static const double MOST_DISORDER = 0.3;
    return unordered_cost(&tree->top) > MOST_DISORDER * tree->top.cost;
}
