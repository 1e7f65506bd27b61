/* Reads a trace's notes (see trace_notes.h): I/O that the tracer could not see, and links to other file systems. */
#pragma once

#include "format/reader/open_trace.h"

#define UNSEEN_MAPPINGS "mmap"

/* Fills in the info's `unseen` and `links`. Needs the trace's functions. */
void trace_describe_unseen(rondo_trace *trace);
