/* Detects two ways in which a program can bypass the tracer, and notes them in the trace: io_uring, and an MPI that was
 * started without passing through the stubs. */
#pragma once

#include "wrap/posix/descriptor_table.h"

/* Call this for a file descriptor that is not a file, with the kernel's name for it. */
void bypass_check_descriptor(const char *name);
/* Call this when a file without recorded transfers is closed, since io_uring may have made some. */
void bypass_check_file(const struct open_file *file);
void bypass_check_thread(void);
/* Call this on the private stack, before the process's calls are merged. */
void bypass_check_process(void);
