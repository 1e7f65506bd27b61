/* Runs the tracer's own work on files. No signal handler comes between, and it has descriptors to use even if the
 * program has taken all that the process may have. */
#pragma once

/* The work may not use the program's descriptors, but for standard error, nor leave any of its own open. */
void errand_run(void (*work)(void *), void *data);
