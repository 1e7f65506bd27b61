/* What replay needs of a stream's gaps. All are in seconds. */
#pragma once

#include "rondo/trace.h"

/* rondo_cursor_draw_delay() for a call of depth 0, in a few instructions if its gap is like the last. */
double delays_draw(rondo_cursor *cursor, uint64_t seed);
/* The median of the gaps that most often came before a token, in the stream at the cursor. */
double delays_usual_gap(const rondo_cursor *cursor, size_t token);
/* The tracer's mean time between two calls of that stream, which exact gaps include. */
double delays_overhead(const rondo_cursor *cursor);
/* Returns how long the job took to load its program and libraries, before the trace begins. */
double delays_loading(const rondo_trace *trace);
