/* The last pass of an import: folds each thread's calls, on as many processors as there are. */
#pragma once

#include "convert/strace/process_state.h"
#include "convert/trace_writer.h"

/* Gives an open writer a stream for each thread with a call on a file. Returns the number of ranks. */
uint64_t streams_write(struct tasks *tasks, struct writer *writer);
