/* What happens to a process's calls when it ends. */
#pragma once

#include <stdbool.h>

/* Arranges for finish_process() to run after the program's own handlers and destructors. */
void finish_arrange(void);
/* Safe in a signal handler. With `may_go_on`, as before an exec that can fail, recording continues. */
void finish_process(bool may_go_on);
/* Whether the calls so far can go on to the next program of this process, in a tree's journals. */
bool finish_is_in_tree(void);

/* MPI has started, and will merge the calls. */
void finish_leave_to_mpi(void);
/* It has, and later calls can be added if the trace is whole. */
void finish_after_mpi(bool is_whole);
void finish_enter_child(void);
