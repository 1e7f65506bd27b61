/* The calls of a stretch of a stream, gathered by their stacks, with how often the program went from one to another. */
#pragma once

#include "model/outline/outline.h"

/* How often a node directly followed one of its siblings, and the computation between them. */
struct step {
    struct call_node *from, *to;
    double count, gaps;
    bool is_outer; /* it starts a round of a cycle that has inner cycles */
    struct step *next_in, *next_out;
};

/* Both are 0 if there are no values, as when the order of calls is unknown. */
struct count_range {
    double least, most;
};

/* The rounds of a cycle, or the calls of a leaf, as count_rounds() has found them. */
struct round_count {
    double now, at_entry;
    struct count_range earlier; /* the rounds after each entry before the latest */
};

/* How many rounds lie between the visits of a node. Visits with no round between them are one occasion. */
struct intervals {
    double occasions, latest;
    struct count_range range;
};

/* A place in the program, under one stack. A leaf is also a function that is called there. */
struct call_node {
    const struct stack_place *place; /* NULL at the top, and for a call without a stack */
    struct call_node *parent, *children, *last_child, *next;
    size_t depth, child_count;
    struct step *steps_in, *steps_out;
    double visits; /* how often a call outside it was followed by one inside it */
    double gaps;   /* the computation before those visits */
    double cost;   /* of its calls, and of the computation between them during a visit */

    bool skips_frames; /* it may really be inside one of its siblings */
    bool is_rooted;    /* it is at the top, and on a stack that is known in full */

    /* For a leaf. Its children are the calls beneath it. */
    const rondo_function *function;
    double calls;
    struct sizes sizes;
    struct round_count counted;
    double repeat_gaps; /* between calls that follow one another */
    const char *file;

    /* For find_cycles(). */
    size_t index;
    double waiting;
    struct cycle *cycles; /* of its children */
    size_t cycle_count;
    struct cycle *cycle, *part; /* those that it is in; the second may be NULL */
    struct intervals in_rounds, in_busiest;
};

struct call_tree {
    struct outline *outline;
    struct profile *profile;
    struct call_node top;
    double whole;      /* the cost that a share of 1 stands for */
    size_t first, end; /* its entries in the outline's order of calls, if that is known */
    struct table nodes, leaves, pairs, steps;
    struct vector pair_list;
};

/* Advances the profile by `items`, and gathers the calls of that stretch, which starts at `first` in the order. The
 * tree lives in the view's arena. */
void call_tree_build(struct call_tree *tree, size_t items);
/* Returns whether much of the tree's cost lies among siblings in no fixed order, on stacks that are cut short. */
bool call_tree_is_disordered(const struct call_tree *tree);
/* Adds the lines for a tree. */
void call_tree_add_lines(struct call_tree *tree, struct outline_line *parent);
/* The same, from the order of the calls alone. */
void add_recurring_sites(struct call_tree *tree, struct outline_line *parent);
/* Returns a line for all calls of a leaf, without a text. */
struct outline_line call_line(struct call_tree *tree, const struct call_node *leaf);

static inline struct ordered_call *ordered_call_at(const struct call_tree *tree, size_t at)
{
    return arena_at(&tree->profile->view->arena, tree->outline->order.entries[at]);
}

static inline double share_of(const struct call_tree *tree, double cost)
{
    return ratio_of(cost, tree->whole);
}

/* Includes the computation before its first call. */
static inline double call_tree_cost(const struct call_tree *tree)
{
    return tree->profile->first_gap + tree->top.cost;
}

/* Siblings that alternate, or a single one that does not. */
struct cycle {
    struct call_node **nodes;
    size_t first, count; /* `first` is the index of its first node */
    double entries;      /* how often the program came to the cycle */
    double rounds;       /* in each of which it visited some of the nodes, once and in their order */
    /* A node whose stack lacks frames seems to interrupt its real caller, so the visits of the nodes mean nothing. */
    bool is_vague;
    bool is_ordered; /* some node or part is in most rounds */
    bool is_counted; /* some node or part is in every round, so that the rounds are those of a loop */
    /* If it has inner cycles, then those and the single nodes between them. Its rounds are then rounds of these. */
    struct cycle *parts;
    size_t part_count;
    struct round_count counted;
    /* The node that is itself the loop with the most rounds, or NULL. */
    const struct call_node *busiest;
    const struct round_count *busiest_rounds;
};

/* Puts the children of a node in their usual order, and groups them into cycles. Then does so for each child. */
void find_cycles(struct arena *arena, struct call_node *parent);
/* Fills each `struct round_count` and `struct intervals` of a tree that has its cycles. */
void count_rounds(struct call_tree *tree);
struct count_range rounds_at_a_time(const struct round_count *rounds);
