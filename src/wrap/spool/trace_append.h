/* Appends sections to a trace that other nodes may be appending to. On many parallel file systems neither O_APPEND nor
 * flock() is safe between nodes, so one node at a time writes a longer copy and renames it. Creating that copy acts as
 * the lock. A node that finds the lock taken leaves its sections in TRACE.spool for the holder, and does not wait. */
#pragma once

#include "wrap/core/trace_output.h"

/* The sections to append, in this order. Each may be absent. */
struct appended_sections {
    struct blob first;
    const char *spool; /* a directory, for all its late files */
    struct blob last;
};

/* Returns false, and sets errno, if the trace that was written is no longer there or cannot grow. */
bool trace_append(const struct output *trace, struct appended_sections sections);
