/* Lets a tree of processes share one trace. The first process is the tree's root. The others record into journals in
 * the tree's live spool, and tree_trace.h merges those. Nothing here uses malloc. */
#pragma once

#include "wrap/process/tree_environment.h"

/* Joins the tree that RONDO_TREE names, or becomes a root. Returns its parent's notice (wait_detection.h), or 0. */
uint64_t tree_start(void);
/* Returns whether `rondo run` started the tree. */
bool tree_is_run(void);
/* Returns whether the process is the first of its trace to run, and so the one that prints warnings. */
bool tree_is_first(void);
/* Creates a root's spool before its first call on a file. A process that only starts MPI needs no spool of its own. */
void tree_keep_journals(void);
/* Returns the number for a new thread, or for the next program of a rank's child. */
uint64_t tree_next_thread(void);

/* Fills in what a child needs to join the tree or, with `replaces`, what the next program of this process needs. With
 * `replaces`, the threads must be paused, and this returns false if their streams cannot be kept in journals. */
bool tree_prepare_child(struct tree_environment *env, bool replaces);
/* Fills in the same for a program that starts anew, without changing the tree. */
void tree_describe(struct tree_environment *env);
/* Returns a process number for a child that will not be traced, and makes it the parent of what it starts. */
uint64_t tree_number_untraced(struct tree_environment *env);
/* Returns this process's own number. */
uint64_t tree_own_number(void);
/* Returns whether this process began its workflow under `rondo run`, and so should name the traces at the end. */
bool tree_must_announce(void);
/* Call this before a process that is not a rank runs exec on a launcher. It returns true for a root whose trace's name
 * is still free. The root's calls then go beside that name, and the launcher must start as if outside the tree. */
bool tree_leave_name_to_job(void);
/* Keeps the spool for a process that is starting a program which will join the tree. */
void tree_expect(long pid);
/* Call the first before a fork, and the second in the child, before that has any thread state. */
void tree_before_fork(void);
void tree_enter_child(void);
/* Notes that a process of the job is about to send another one SIGTERM, as a pool does to its workers. */
void tree_note_termination(long pid);
