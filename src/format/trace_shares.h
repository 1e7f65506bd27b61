/* Divides a trace among the ranks that replay it. All ranks get the "common" part, a trace file that lacks the exact
 * times and the long series of single ranks. Each rank also gets its "own" part, which has what it needs of those. */
#pragma once

#include "base/bytes.h"
#include "rondo/trace.h"

struct trace_shares {
    struct slice common;
    struct slice *own; /* by rank */
};

/* `trace` was opened from `file`. If dividing would save little, the common part is the file itself. */
struct trace_shares trace_divide(struct arena *arena, const rondo_trace *trace, struct slice file);

struct trace_share {
    struct slice common, own;
    uint64_t file_size; /* of the whole trace, which sets the reader's limits */
};

/* Opens a trace in which one rank can be read. Reading another may fail. The bytes are not needed afterwards. */
rondo_trace *trace_open_share(struct trace_share share, rondo_error *error);
