/* Checks the table of file descriptors against the kernel, since a raw system call can close, replace or move one
 * without the tracer seeing it.
 *
 * A check costs one or two system calls. A thread checks on every call while that takes under 0.2% of its time, and
 * otherwise on some calls. A file with transfers is also checked when it is closed. After a mismatch, all calls are. */
#pragma once

#include "wrap/core/call.h"

#include <sys/stat.h>

/* Returns a hash of the device and inode. It is never 0, which marks a file descriptor that is not to be checked. */
uint32_t file_identity(const struct stat *status);

static inline bool check_is_due(const struct thread *thread)
{
    return (int64_t)thread->entered >= thread->checks.due;
}

/* Returns tracer_is_in_child(). The table does not describe such a child, so a transfer in it is noted as unseen. */
bool check_is_in_child(const struct call *call, int fd);
/* Checks a file descriptor, and returns its corrected entry. */
struct descriptor check_descriptor(struct call *call, int fd, struct descriptor descriptor);
/* Call this before a call closes the file descriptor. */
void check_closing_descriptor(struct call *call, int fd);
/* Call this for a number that the kernel has just handed out. If the table still has it, it was closed unseen. */
void check_new_descriptor(int fd);
/* Checks all file descriptors. Call this before the process's calls are merged. */
void check_all_descriptors(void);
