/* Detects two ways in which a program can bypass the tracer, and notes them in the trace: io_uring, and an MPI that was
 * started without passing through the stubs. */
#pragma once

#include "wrap/posix/descriptor_table.h"

/* Call this for a file descriptor that is not a file, with the kernel's name for it. */
void detect_ring(const char *name);
/* Call this when a file without recorded transfers is closed, since io_uring may have made some. */
void detect_ring_use(const struct open_file *file);
void detect_at_thread_end(void);
/* Call this on the private stack, before the process's calls are merged. */
void detect_at_end(void);
