/* What replay needs of a stream's gaps. All are in seconds. */
#ifndef RONDO_FORMAT_DELAYS_H
#define RONDO_FORMAT_DELAYS_H

#include "format/cursor.h"

/* rondo_cursor_draw_delay() for a call of depth 0, in a few instructions if its gap is brief. */
ALWAYS_INLINE double delays_draw(rondo_cursor *cursor, uint64_t seed)
{
    const struct track *token = cursor->token;
    return LIKELY(token->plain_after == 1 + cursor->previous && cursor->outer_calls <= cursor->stretch_calls)
               ? token->plain_gap * cursor->scale + cursor->extra
               : rondo_cursor_draw_delay(cursor, seed);
}

/* The median of the gaps that most often came before a token, in the stream at the cursor. */
double delays_usual_gap(const rondo_cursor *cursor, size_t token);
/* The tracer's mean time between two calls of that stream, which exact gaps include. */
double delays_overhead(const rondo_cursor *cursor);

#endif
