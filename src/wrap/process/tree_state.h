/* A process's place in its tree, for process_tree.c and tree_trace.c alone. */
#pragma once

#include "wrap/process/tree_environment.h"
#include "wrap/spool/live_spool.h"

struct tree {
    atomic_bool is_shared;  /* its board is in the spool */
    bool is_rank;           /* its own journals are in `node`, and `live` holds only its children's */
    bool has_children;      /* that this program started */
    struct lineage lineage; /* its own: `trace` is set if it must write beside that */
    _Atomic long lock;
    bool has_output, has_tried_spool;
    atomic_bool is_journalled;
    struct live_spool live, node;
};

extern struct tree tree __attribute__((visibility("hidden")));

static inline bool tree_is_root(void)
{
    return tree.lineage.process == 0;
}

/* Whether the root is an MPI rank. */
static inline bool tree_is_for_rank(void)
{
    return tree.is_rank || (tree.is_shared && tree.live.state->head.is_for_rank);
}

/* Fills in the board's output, start and command, unless that is done. */
void tree_choose_output(void);
/* Makes the spool of a rank's children part of the node's. */
bool tree_link_to_node(void);
