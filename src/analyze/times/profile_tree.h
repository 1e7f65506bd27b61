/* The call tree of `rondo profile`: the program's functions, with the traced calls and the stretches of computation as
 * leaves. */
#pragma once

#include "analyze/times/step_places.h"

#include <jansson.h>

enum node_kind { NODE_FUNCTION, NODE_CALL, NODE_COMPUTATION };

/* Times include those of the children. Once the tree is finished, they and `calls` are means over the ranks. */
struct profile_node {
    enum node_kind kind;
    const char *name;
    rondo_source source, until;                    /* the second is the end of a stretch of computation */
    struct profile_node *parent, *children, *next; /* the longest first */
    double spent[SPENT_KINDS];
    double seconds, least, most, calls;
    int64_t slowest_rank;
    /* Only while it is built. */
    double own, ranks;
};

struct profile_tree {
    const struct time_profile *profile;
    struct step_places *places;
    struct profile_node *root;
    struct profile_node *aside; /* the calls of other threads, and those after MPI_Finalize */
    struct table nodes;
    struct vector by_step, touched;
};

/* Builds the time profile too, on the terms of time_profile_build(). */
const struct profile_tree *profile_tree_build(struct analysis *analysis);

/* print_profile.c */

/* Leaves out the nodes in which no rank spends a given share of the run. */
void profile_tree_print(FILE *out, const struct profile_tree *tree, double least_share);
/* Prints a line for each leaf: its stack, joined by semicolons, and its microseconds. */
void profile_tree_print_folded(FILE *out, const struct profile_tree *tree);
json_t *profile_tree_json(const struct profile_tree *tree);
/* Returns the time that a node spends outside its children, by kind. */
void profile_node_own(const struct profile_node *node, double spent[SPENT_KINDS]);
