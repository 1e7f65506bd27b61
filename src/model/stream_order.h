/* Reads the recorded order between a job's threads and processes. A *stream* is one thread's stretch of calls. An
 * *edge* says that a call came after some calls of another stream, and its *lag* says how long after. See "Order
 * between streams" in docs/format.md. */
#pragma once

#include "compress/calls_section.h"
#include "rondo/trace.h"

struct stream_info {
    int rank, thread;
    uint64_t process; /* 0, or the process's number if it is a child of an MPI rank */
    uint64_t stream_id, end_clock;
    double start;  /* seconds into the job at which its program began */
    bool is_empty; /* in a partial trace, a thread may have stopped in its first call */
};

/* Visits a rank's streams in order, and leaves the cursor at the rank's end. Returns false on an error. */
bool order_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(const struct stream_info *, void *),
                         void *context);
/* Does the same for the rank's edges that have a lag. */
bool order_visit_lags(rondo_cursor *cursor, int64_t rank, void (*visit)(struct edge, void *), void *context);
double order_lag_seconds(struct edge edge);
/* Describes the cursor's stream if the cursor is at its first call, and otherwise returns NULL. A caller that uses this
 * or order_next_edge() must do so for every call. */
const struct stream_info *order_new_stream(rondo_cursor *cursor);
/* Gets the next edge to the call at the cursor, which is call `position` of its stream. Returns false if none is
 * left. */
bool order_next_edge(rondo_cursor *cursor, uint64_t position, struct edge *edge);
