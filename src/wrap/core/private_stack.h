/* Runs the tracer's larger jobs on a private stack, since a stub may be on a small one, such as a signal handler's.
 * Signals are blocked meanwhile, or the kernel could start a handler at the top of an alternate stack that is in
 * use. */
#pragma once

#include <stdbool.h>

enum { PRIVATE_STACK_BYTES = 512 << 10 };

/* Calls work(data). Uses may be nested, and the unwinder can follow the work back to its caller. */
void private_stack_run(void (*work)(void *), void *data);
bool private_stack_is_in_use(void);
