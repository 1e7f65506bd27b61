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
    double calls, bytes;
    double repeat_gaps; /* between calls that follow one another */
    const char *file;

    /* For find_cycles(). */
    size_t index;
    double waiting;
};

struct call_tree {
    struct outline *outline;
    struct profile *profile;
    struct call_node top;
    double whole; /* the cost that a share of 1 stands for */
    struct table nodes, leaves, pairs, steps;
    struct vector pair_list;
};

/* Advances the profile by `items`, and gathers the calls of that stretch. The tree lives in the view's arena. */
void call_tree_build(struct call_tree *tree, size_t items);
/* Returns the share of the tree's cost that lies among siblings in no fixed order, on stacks that are cut short. */
double call_tree_disorder(struct call_tree *tree);
/* Adds the lines for a tree. */
void call_tree_add_lines(struct call_tree *tree, struct outline_line *parent);

/* Siblings that alternate, or a single one that does not. */
struct cycle {
    struct call_node **nodes;
    size_t first, count; /* `first` is the index of its first node */
    double entries;      /* how often the program came to the cycle */
    double rounds;       /* in each of which it visited some of the nodes, once and in their order */
    /* A node whose stack lacks frames seems to interrupt its real caller, so the visits of the nodes mean nothing. */
    bool is_vague;
    bool is_ordered; /* some node or part is in most rounds */
    /* If it has inner cycles, then those and the single nodes between them. Its rounds are then rounds of these. */
    struct cycle *parts;
    size_t part_count;
};

/* Puts a node's children in their usual order, sets each one's index, and returns them as `*count` cycles. */
struct cycle *find_cycles(struct arena *arena, struct call_node *parent, size_t *count);
