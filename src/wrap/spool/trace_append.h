/* Adds sections to a trace that other nodes may be adding to. Many parallel file systems make neither O_APPEND nor
 * flock() safe between nodes, so one node at a time writes a longer copy and renames it. Creating that copy is the
 * lock. A node that finds it taken leaves its sections in TRACE.spool for the holder, and does not wait. */
#pragma once

#include "wrap/core/trace_output.h"

/* Each part may be absent. */
struct extension {
    struct blob first;
    const char *spool; /* a directory, for all its late files */
    struct blob last;
};

/* False, with errno, if the trace that was written is not there or cannot grow. */
bool extension_add(const struct output *trace, struct extension extension);
