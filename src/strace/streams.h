/* The last pass of an import: folds each thread's calls, on as many processors as there are. */
#ifndef RONDO_STRACE_STREAMS_H
#define RONDO_STRACE_STREAMS_H

#include "rewrite/writer.h"
#include "strace/tasks.h"

/* Gives an open writer a stream for each thread with a call on a file. Returns the number of ranks. */
uint64_t streams_write(struct tasks *tasks, struct writer *writer);

#endif
