/* One trace for a tree of processes. The first process is its root. The others record into journals in the tree's live
 * spool, and tree_trace.h merges them. Nothing here uses malloc. */
#pragma once

#include "wrap/process/tree_environment.h"

/* Joins the tree that the environment names, or becomes a root. Returns the notice with its causes, or 0. */
uint64_t tree_start(void);
bool tree_is_run(void);
/* Whether the process is the first of its trace to run, and so the one to print warnings. */
bool tree_is_first(void);
/* Before a root records a call on a file. One that only asks about MPI and then starts it needs no spool of its own. */
void tree_keep_journals(void);
/* For a new thread, and each program of a rank's children. */
uint64_t tree_next_thread(void);

/* Fills in what a child needs, or with `replaces` the next program of this process. The threads must be paused for
 * that, and it fails if their streams cannot be kept. */
bool tree_hand_down(struct lineage *lineage, bool replaces);
/* The same for a program that starts anew, and leaves the tree as it is. */
void tree_describe(struct lineage *lineage);
/* Before a launcher takes the place of a process that is no rank. True if it is a root whose trace's name is still
 * free: its own calls will then go beside that, and the launcher must start as if from outside the tree. */
bool tree_leave_name_to_job(void);
/* That process is starting a program which will join. */
void tree_expect(long pid);
/* Before a fork, and in the child. That has no threads yet. */
void tree_before_fork(void);
void tree_enter_child(void);
/* A process of the job is about to send another SIGTERM, as a pool does to its workers. */
void tree_note_termination(long pid);
