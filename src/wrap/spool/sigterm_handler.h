/* Slurm kills all that is left of a step, the saver included, as soon as its tasks have ended. So a task that SIGTERM
 * would end, or that exits without MPI_Finalize, first waits until its calls have been copied off the node.
 *
 * That takes a handler, which the program must not see: to it, the handler is SIG_DFL. Other processes get none. */
#pragma once

#include <stdbool.h>

/* Returns whether this process needs the stubs. */
bool termination_arrange(void);
/* For sigaction() and its like; else NULL. */
void *termination_stub_named(const char *name);
void termination_await_copy(void);
