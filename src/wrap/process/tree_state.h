/* A process's position in its tree. Only process_tree.c and tree_trace.c use this. */
#pragma once

#include "wrap/process/tree_environment.h"
#include "wrap/spool/live_spool.h"

struct tree {
    atomic_bool is_shared;       /* the shared state is in the spool */
    bool is_rank;                /* its own journals are in `node`, and `live` holds only its children's */
    bool has_children;           /* this program has started children */
    struct tree_environment env; /* its own; `trace` is set if it must write beside that path */
    _Atomic long lock;
    bool has_output, has_tried_spool;
    atomic_bool is_journalled;
    struct live_spool live, node;
};

extern struct tree tree __attribute__((visibility("hidden")));

static inline bool tree_is_root(void)
{
    return tree.env.process == 0;
}

/* Returns whether the tree's root is an MPI rank. */
static inline bool tree_is_for_rank(void)
{
    return tree.is_rank || (tree.is_shared && tree.live.state->head.is_for_rank);
}

/* Fills in the output, start time and command in the shared state, unless that has been done. */
void tree_choose_output(void);
/* Makes the spool of a rank's children part of the node's. */
bool tree_link_to_node(void);
