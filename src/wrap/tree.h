/* One trace for a tree of processes without MPI. The first process is its root. The others record into journals in the
 * spool, and the root merges them when it ends. A process that outlives the root, or descends from an MPI rank, writes
 * a trace of its own beside theirs. Nothing here uses malloc. */
#ifndef RONDO_WRAP_TREE_H
#define RONDO_WRAP_TREE_H

#include "wrap/harvest.h"
#include "wrap/lineage.h"
#include "wrap/output.h"

/* Joins the tree that the environment names, or becomes a root. Returns the notice with its causes, or 0. */
uint64_t tree_start(void);
bool tree_is_run(void);
/* Whether the process is the first of its trace to run, and so the one to print warnings. */
bool tree_is_first(void);
/* Before a root records a call on a file. One that only asks about MPI and then starts it needs no spool of its own. */
void tree_keep_journals(void);

/* Fills in what a child needs, or with `replaces` the next program of this process. The threads must be paused for
 * that, and it fails if their streams cannot be kept. */
bool tree_hand_down(struct lineage *lineage, bool replaces);
/* The same for a program that starts anew, and leaves the tree as it is. */
void tree_describe(struct lineage *lineage);
/* Before a fork, and in the child. That has no threads yet. */
void tree_before_fork(void);
void tree_enter_child(void);

/* Hands in the process's streams, or writes the trace. Returns where this process wrote one, or NULL. */
const struct output *tree_end(struct harvest *harvest);
/* The process goes on after tree_end(). */
void tree_go_on(void);

/* Where an MPI job whose rank 0 this is should write. Returns whether that is beside another job's trace. */
bool tree_choose_for_mpi(struct output *output, bool was_spawned);
/* The process becomes a rank of the MPI job that writes `trace`. Its streams have moved to that job's spool. */
void tree_leave(const char *trace);

#endif
