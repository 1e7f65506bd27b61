/* Delivers a process's calls when it exits or runs exec: to its tree's trace, or to the end of an MPI job's trace. */
#pragma once

#include <stdbool.h>

/* Arranges for process_exit_finish() to run after the program's own exit handlers and destructors. */
void process_exit_init(void);
/* This is safe in a signal handler. With `may_go_on`, as before an exec that can fail, recording continues. */
void process_exit_finish(bool may_go_on);
/* Returns whether the calls so far can pass to the next program of this process, in the journals of a tree. */
bool process_exit_is_in_tree(void);

/* Sets a function that runs while libraries can still be called: early in exit(), and before _exit() and exec. */
void process_exit_call_first(void (*function)(int status, bool is_exec));
/* Call this before _exit() and exec, on the thread's own stack. */
void process_exit_announce(int status, bool is_exec);

/* Call this when MPI has started, since MPI_Finalize will merge the calls. */
void process_exit_leave_to_mpi(void);
/* Call this after that merge. Later calls are added to the trace only if it is whole. */
void process_exit_after_mpi(bool is_whole);
void process_exit_enter_child(void);
