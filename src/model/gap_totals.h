/* Adds up the computation between pairs of calls, in a trace without exact times. The cost follows the number of pairs,
 * not of calls. */
#pragma once

#include "compress/times/timing_section.h"
#include "rondo/trace.h"

/* All the times that one token of depth 0 followed another in one stream. */
struct gap_total {
    uint64_t stream;
    size_t previous; /* 1 + a token, or 0 at the stream's start */
    size_t token;
    uint64_t count;
    /* The results. */
    double seconds, overhead; /* the program's own time, and the tracer's */
    double spread;            /* the gaps' summed distances from their mean, among streams with similar times */
};

/* `totals` must hold all pairs of each stream that it names, with the streams in the rank's order. A pair may come
 * several times. Stores the timing group of the first stream, or NULL. Returns false on an error of the cursor. */
bool gap_totals_fill(rondo_cursor *cursor, int64_t rank, struct gap_total *totals, size_t count,
                     const struct group **group);
