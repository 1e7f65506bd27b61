/* Gives replay the time that the job computed between its calls, beyond what <rondo/trace.h> offers. All times are in
 * seconds. A *gap* is the time before a call of depth 0. */
#pragma once

#include "rondo/trace.h"

/* Equals rondo_cursor_draw_delay() for a call of depth 0, but takes a few instructions if the gap repeats the last. */
double delays_draw(rondo_cursor *cursor, uint64_t seed);
/* Returns the median gap before a token, after its most frequent predecessor, in the stream at the cursor. */
double delays_usual_gap(const rondo_cursor *cursor, size_t token);
/* Returns the tracer's mean time between two calls of that stream. Exact gaps include this time. */
double delays_overhead(const rondo_cursor *cursor);
/* Returns how long the job took to load its program and libraries, before the trace begins. */
double delays_loading(const rondo_trace *trace);
