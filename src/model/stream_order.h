/* The order between a job's threads and processes, as replay needs it. docs/format.md explains actors and edges. */
#pragma once

#include "compress/calls_section.h"
#include "rondo/trace.h"

/* One stream of a thread. */
struct stream_facts {
    int rank, thread;
    uint64_t process; /* not 0 in a rank's child */
    uint64_t stream_id, end_clock;
    double start;  /* seconds into the job at which its program began */
    bool is_empty; /* in a partial trace, a thread may have stopped in its first call */
};

/* Visits a rank's streams in order, and leaves the cursor at the rank's end. False on an error. */
bool order_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(const struct stream_facts *, void *),
                         void *context);
/* The same for the edges with a lag. */
bool order_visit_lags(rondo_cursor *cursor, int64_t rank, void (*visit)(struct edge, void *), void *context);
double order_lag_seconds(struct edge edge);
/* The facts of the stream that holds the call at the cursor, if that is its first call; else NULL. Once this or
 * order_next_edge() is used, it must be for every call. */
const struct stream_facts *order_new_stream(rondo_cursor *cursor);
/* The next edge that leads to the call at the cursor, which is number `position` of its stream. */
bool order_next_edge(rondo_cursor *cursor, uint64_t position, struct edge *edge);
