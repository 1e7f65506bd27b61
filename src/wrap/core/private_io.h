/* Runs the tracer's own file I/O on its private stack, with signals blocked. The work has file descriptors to use even
 * if the program has opened as many as the process may have. */
#pragma once

/* The work must not use the program's file descriptors, except standard error, nor leave any of its own open. */
void private_io_run(void (*work)(void *), void *data);
