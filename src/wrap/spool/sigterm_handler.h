/* Slurm kills all that is left of a job step, including the saver, as soon as the step's tasks have ended. So a task
 * that gets SIGTERM, or exits without MPI_Finalize, first waits until its calls have been copied off the node.
 *
 * That needs a signal handler, which the program sees as SIG_DFL. Processes that are not Slurm tasks get no handler. */
#pragma once

#include <stdbool.h>

/* Installs the handler in a Slurm task. Returns whether it did, so that the functions below must be replaced. */
bool sigterm_handler_init(void);
/* Returns the replacement for sigaction() or signal(), or NULL for any other name. */
void *sigterm_stub_named(const char *name);
void sigterm_await_copy(void);
