/* Notices the ways round the tracer that leave a sign in the process: io_uring, and an MPI that was started unseen. */
#pragma once

#include "wrap/posix/descriptor_table.h"

/* For a descriptor that is no file, with the kernel's name for it. */
void detect_ring(const char *name);
/* For a file that had no transfers in sight, as it is closed. */
void detect_ring_use(const struct open_file *file);
void detect_at_thread_end(void);
/* For own_stack_run(), before the process's calls are merged. */
void detect_at_end(void);
