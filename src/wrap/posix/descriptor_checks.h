/* Checks the table of descriptors against the kernel, since a raw system call can close, replace or move one unseen.
 *
 * A check costs a call or two to the kernel. A thread makes them on all its calls while they take under 0.2% of its
 * time, and otherwise on some. A file with transfers is also checked as it is closed, and once anything has been found,
 * so is every call. */
#pragma once

#include "wrap/core/call.h"

#include <sys/stat.h>

/* Never 0, which stands for a descriptor that is not to be checked. */
uint32_t verify_identity(const struct stat *status);

static inline bool verify_is_due(const struct thread *thread)
{
    return (int64_t)thread->entered >= thread->checks.due;
}

/* As tracer_is_in_child(), for a descriptor that is not the table's. A transfer on it is noted as unseen. */
bool verify_is_in_child(const struct call *call, int fd);
/* Returns the descriptor as it is now. */
struct descriptor verify_descriptor(struct call *call, int fd, struct descriptor descriptor);
/* Before a call closes it. */
void verify_closing(struct call *call, int fd);
/* For a number that the kernel has just given out. */
void verify_new_descriptor(int fd);
/* Before the process's calls are merged. */
void verify_all(void);
