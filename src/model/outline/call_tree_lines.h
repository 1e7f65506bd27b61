/* What call_tree_lines.c and unordered_lines.c share. Each adds lines for some nodes of a call tree. */
#pragma once

#include "model/outline/call_tree.h"

/* What a line's count is compared with. */
struct base {
    double count;
    bool is_rounds;
};

static inline double share_of(const struct call_tree *tree, double cost)
{
    return ratio_of(cost, tree->whole);
}

/* Returns the name of the function that a node other than a leaf calls, or NULL. */
static inline const char *callee_of(const struct call_node *node)
{
    return node->children->place->function;
}

/* Returns "once" or "12 times". */
const char *times_text(struct outline *outline, double count);
/* A chain of functions that each call only the next takes one line. Moves `node` to the end of the chain. */
struct outline_line function_line(struct call_tree *tree, struct call_node **node);
void add_node_lines(struct call_tree *tree, struct outline_line *parent, struct call_node *node, struct base base);
/* Adds a line that stands for one call of a leaf, without the computation before it. */
void add_single_call(struct call_tree *tree, struct outline_line *parent, const struct call_node *leaf);

/* `outside` has, for each node, the part of the gaps before it that another line accounts for. If the nodes are vague,
 * their visits are not used. */
void add_unordered(struct call_tree *tree, struct outline_line *parent, struct call_node *const *nodes,
                   const double *outside, size_t node_count, bool is_vague);
/* The same for all children of a node, which are vague. */
void add_all_unordered(struct call_tree *tree, struct outline_line *parent, struct call_node *node, double outside);
