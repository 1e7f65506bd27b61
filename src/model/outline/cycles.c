/* Orders the children of a call tree's node, and finds those that alternate, as the calls in a loop do.
 *
 * A step from a child back to an earlier one starts a new round of a cycle that covers both. So for any order, each
 * round visits its nodes at most once and in that order. The best order is the one that needs the fewest rounds. */
#include "model/outline/call_tree.h"

#include <math.h>

enum { MOST_ORDERED = 64 }; /* nobody could follow the order of more */

/* Returns the end of the cycle that starts at `first`. */
static size_t cycle_end(struct call_node **nodes, size_t first)
{
    size_t end = first + 1;
    for (size_t i = first; i < end; i++)
        for (const struct step *step = nodes[i]->steps_in; step != NULL; step = step->next_in)
            end = step->is_outer ? end : larger(end, step->from->index + 1);
    return end;
}

/* Repeatedly takes the node that least often comes after one of those that are left. */
static void reorder(struct call_node **nodes, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        nodes[i]->waiting = 0;
        for (const struct step *step = nodes[i]->steps_in; step != NULL; step = step->next_in)
            nodes[i]->waiting += step->from->index >= first ? step->count / nodes[i]->visits : 0;
    }
    for (size_t at = first; at < end; at++) {
        size_t best = at;
        for (size_t i = at + 1; i < end && at > first; i++)
            best = nodes[i]->waiting < nodes[best]->waiting - 1e-9 ? i : best;
        struct call_node *node = nodes[best];
        memmove(nodes + at + 1, nodes + at, (best - at) * sizeof(void *));
        nodes[at] = node;
        for (const struct step *step = node->steps_out; step != NULL; step = step->next_out)
            step->to->waiting -= step->count / step->to->visits;
    }
    for (size_t i = first; i < end; i++)
        nodes[i]->index = i;
}

static struct cycle measure(struct call_node **nodes, size_t first, size_t end)
{
    static const double MOST_EXTRA_ROUNDS = 1.4;
    struct cycle cycle = {.nodes = nodes + first, .first = first, .count = end - first};
    double most_visits = 0, returns = 0;
    for (size_t i = first; i < end; i++) {
        most_visits = fmax(most_visits, nodes[i]->visits);
        cycle.entries += nodes[i]->visits;
        for (const struct step *step = nodes[i]->steps_in; step != NULL; step = step->next_in) {
            cycle.entries -= step->from->index >= first && !step->is_outer ? step->count : 0;
            returns += step->from->index > i && !step->is_outer ? step->count : 0;
        }
    }
    cycle.entries = fmax(cycle.entries, 1);
    cycle.rounds = cycle.entries + returns;
    cycle.is_ordered = cycle.rounds <= MOST_EXTRA_ROUNDS * most_visits + 1;
    cycle.is_counted = cycle.rounds < most_visits + 0.5;
    return cycle;
}

static struct cycle *cut_into_cycles(struct arena *arena, struct call_node **nodes, size_t first, size_t end,
                                     size_t *count)
{
    struct cycle *cycles = ARENA_NEW(arena, struct cycle, end - first);
    for (*count = 0; first < end; first += cycles[(*count)++].count)
        cycles[*count] = measure(nodes, first, cycle_end(nodes, first));
    return cycles;
}

/* Returns how often the program stepped back across a cut, and marks those steps as told. */
static double mark_returns(const struct cycle *cycle, size_t cut, bool is_outer)
{
    double returns = 0;
    for (size_t i = 0; i < cut; i++) {
        for (struct step *step = cycle->nodes[i]->steps_in; step != NULL; step = step->next_in) {
            step->is_outer = is_outer && step->from->index >= cycle->first + cut;
            returns += step->from->index >= cycle->first + cut ? step->count : 0;
        }
    }
    return returns;
}

/* Two loops inside a third have no node that is in most rounds. Only the outer loop steps back between them. */
static void find_parts(struct arena *arena, struct call_node **nodes, struct cycle *cycle)
{
    size_t best = 1;
    double fewest = INFINITY;
    for (size_t cut = 1; cut < cycle->count; cut++) {
        double returns = mark_returns(cycle, cut, false);
        best = returns < fewest ? cut : best;
        fewest = fmin(fewest, returns);
    }
    struct cycle nested = *cycle;
    nested.rounds = cycle->entries + mark_returns(cycle, best, true);
    nested.parts = cut_into_cycles(arena, nodes, cycle->first, cycle->first + cycle->count, &nested.part_count);
    bool has_counted_parts = true;
    nested.is_ordered = true;
    for (size_t i = 0; i < nested.part_count; i++) {
        nested.is_ordered &= nested.parts[i].is_ordered;
        nested.is_counted |= nested.rounds < nested.parts[i].entries + 0.5;
        has_counted_parts &= nested.parts[i].is_counted;
    }
    if (cycle->is_ordered ? nested.is_counted && has_counted_parts : nested.is_ordered)
        *cycle = nested;
    else
        mark_returns(cycle, best, false);
}

/* At the top, a stack that is cut short most likely belongs under one that is not. */
static bool is_vague(const struct cycle *cycle)
{
    static const double MOST_INTERRUPTED = 0.05;
    bool has_root = false;
    double interruptions = 0;
    for (size_t i = 0; i < cycle->count; i++)
        has_root |= cycle->nodes[i]->is_rooted && cycle->nodes[i]->function == NULL;
    for (size_t i = 0; i < cycle->count; i++)
        if (cycle->nodes[i]->skips_frames || (has_root && !cycle->nodes[i]->is_rooted))
            interruptions += cycle->nodes[i]->visits;
    return cycle->count > 1 && interruptions > MOST_INTERRUPTED * cycle->rounds;
}

/* A function that is called again and again, with no other call between, shows only as the rounds of what it holds. */
static void find_busiest(struct cycle *cycle)
{
    double most = 0;
    for (size_t i = 0; i < cycle->count && cycle->count > 1 && !cycle->is_vague; i++) {
        const struct call_node *node = cycle->nodes[i];
        while (node->function == NULL && node->child_count == 1)
            node = node->children;
        bool is_leaf = node->function != NULL, is_loop = !is_leaf && node->cycle_count == 1 && node->cycles->is_counted;
        double rounds = is_leaf ? node->calls : is_loop ? node->cycles->rounds : 0;
        if (rounds > most) {
            most = rounds;
            cycle->busiest = cycle->nodes[i];
            cycle->busiest_rounds = is_leaf ? &node->counted : &node->cycles->counted;
        }
    }
}

static void finish_cycle(struct arena *arena, struct call_node **nodes, struct cycle *cycle)
{
    cycle->is_vague = is_vague(cycle);
    if (cycle->count > MOST_ORDERED || cycle->is_vague)
        cycle->is_ordered = cycle->is_counted = false;
    else if (!cycle->is_counted && cycle->count > 1)
        find_parts(arena, nodes, cycle);
    for (size_t i = 0; i < cycle->count; i++)
        cycle->nodes[i]->cycle = cycle;
    for (size_t p = 0; p < cycle->part_count; p++)
        for (size_t i = 0; i < cycle->parts[p].count; i++)
            cycle->parts[p].nodes[i]->part = &cycle->parts[p];
    find_busiest(cycle);
}

void find_cycles(struct arena *arena, struct call_node *parent)
{
    struct call_node **nodes = arena_array(arena, parent->child_count, sizeof(void *));
    size_t total = 0;
    for (struct call_node *node = parent->children; node != NULL; node = node->next) {
        nodes[node->index = total++] = node;
        if (node->function == NULL)
            find_cycles(arena, node);
    }
    for (size_t first = 0, end; first < total; first = end) {
        end = cycle_end(nodes, first);
        if (end - first <= MOST_ORDERED)
            reorder(nodes, first, end);
    }
    parent->cycles = cut_into_cycles(arena, nodes, 0, total, &parent->cycle_count);
    for (size_t i = 0; i < parent->cycle_count; i++)
        finish_cycle(arena, nodes, &parent->cycles[i]);
}
