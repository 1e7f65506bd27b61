/* Follows the order of a tree's calls, to learn how many rounds each loop runs at a time, and at what intervals its
 * members run. */
#include "model/outline/call_tree.h"

enum { MOST_OPEN_LOOPS = 64 };

/* A round that stands for many makes its changes that many times. */
struct change {
    double *number, amount;
};

struct counter {
    struct arena *arena;
    struct vector changes;
    size_t depth;
    struct {
        double count;
        size_t first_change;
    } loops[MOST_OPEN_LOOPS];
};

static void set(struct counter *counter, double *number, double value)
{
    if (counter->depth > 0)
        *VECTOR_PUSH(counter->arena, &counter->changes, struct change) = (struct change){number, value - *number};
    *number = value;
}

/* Opens or closes the rounds that stand for many, up to a call that stands for `count`. */
static void reach_count(struct counter *counter, double count)
{
    while (counter->depth > 0 && count < counter->loops[counter->depth].count) {
        struct change *changes = VECTOR_ITEMS(counter->arena, &counter->changes, struct change);
        double rounds = counter->loops[counter->depth].count / counter->loops[counter->depth - 1].count;
        for (size_t i = counter->loops[counter->depth].first_change; i < counter->changes.count; i++) {
            *changes[i].number += changes[i].amount * (rounds - 1);
            changes[i].amount *= rounds;
        }
        if (--counter->depth == 0)
            counter->changes.count = 0;
    }
    if (count > counter->loops[counter->depth].count && counter->depth + 1 < MOST_OPEN_LOOPS) {
        counter->loops[++counter->depth].count = count;
        counter->loops[counter->depth].first_change = counter->changes.count;
    }
}

static void widen_range(struct count_range *range, double value)
{
    range->least = range->most == 0 || value < range->least ? value : range->least;
    range->most = value > range->most ? value : range->most;
}

struct count_range rounds_at_a_time(const struct round_count *rounds)
{
    struct count_range range = rounds->earlier;
    if (rounds->now > rounds->at_entry)
        widen_range(&range, rounds->now - rounds->at_entry);
    return range;
}

static void add_round(struct counter *counter, struct round_count *rounds, bool is_entry)
{
    if (is_entry) {
        rounds->earlier = rounds_at_a_time(rounds);
        set(counter, &rounds->at_entry, rounds->now);
    }
    set(counter, &rounds->now, rounds->now + 1);
}

static void add_visit(struct counter *counter, struct intervals *intervals, double now)
{
    if (intervals->occasions > 0 && now == intervals->latest)
        return;
    if (intervals->occasions > 0)
        widen_range(&intervals->range, now - intervals->latest);
    set(counter, &intervals->occasions, intervals->occasions + 1);
    set(counter, &intervals->latest, now);
}

/* `from` is the sibling that the program comes from, or NULL. */
static void enter(struct counter *counter, struct call_node *node, const struct call_node *from)
{
    struct cycle *cycle = node->cycle, *part = node->part;
    if (cycle->count == 1)
        return;
    bool is_entry = from == NULL || from->cycle != cycle, goes_back = !is_entry && from->index > node->index;
    bool enters_part = is_entry || from->part != part;
    if (is_entry || (goes_back && (part == NULL || enters_part)))
        add_round(counter, &cycle->counted, is_entry);
    if (part != NULL && (enters_part || goes_back))
        add_round(counter, &part->counted, enters_part);
    add_visit(counter, &node->in_rounds, (part != NULL && part->count > 1 ? part : cycle)->counted.now);
    if (cycle->busiest_rounds != NULL)
        add_visit(counter, &node->in_busiest, cycle->busiest_rounds->now);
}

static void pass_call(struct counter *counter, struct call_node *to, const struct call_node *from)
{
    add_round(counter, &to->counted, from == NULL || from != to);
    while (from != NULL && from->depth > to->depth)
        from = from->parent;
    for (; to != from && to->depth > 0; to = to->parent) {
        enter(counter, to, from != NULL && from->parent == to->parent ? from : NULL);
        if (from != NULL && from->depth == to->depth)
            from = from->parent;
    }
}

void count_rounds(struct call_tree *tree)
{
    struct counter counter = {&tree->profile->view->arena, .loops = {{1, 0}}};
    const struct call_node *latest = NULL;
    for (size_t at = tree->first; at < tree->end; at++) {
        const struct ordered_call *call = ordered_call_at(tree, at);
        reach_count(&counter, call->count);
        if (!call->is_outer)
            continue;
        pass_call(&counter, call->leaf, latest);
        latest = call->leaf;
    }
    reach_count(&counter, 1);
}
