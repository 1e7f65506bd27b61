/* The last pass of an import. It compresses each thread's calls into a stream, with several worker threads. */
#pragma once

#include "convert/strace/process_state.h"
#include "model/writer/trace_writer.h"

/* Adds to an open writer a stream for each thread that made a call on a file. Returns the number of ranks. */
uint64_t streams_write(struct logged_job *logged, struct writer *writer);
