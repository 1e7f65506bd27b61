/* What replay needs of a stream's gaps besides rondo_cursor_draw_delay(). All are in seconds. */
#ifndef RONDO_FORMAT_DELAYS_H
#define RONDO_FORMAT_DELAYS_H

#include "rondo/trace.h"

/* The median of the gaps that most often came before a token, in the stream at the cursor. */
double delays_usual_gap(const rondo_cursor *cursor, size_t token);
/* The tracer's mean time between two calls of that stream, which exact gaps include. */
double delays_overhead(const rondo_cursor *cursor);

#endif
