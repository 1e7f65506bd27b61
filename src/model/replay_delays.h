/* What replay needs of a stream's gaps. All are in seconds. */
#pragma once

#include "format/reader/cursor.h"

/* rondo_cursor_draw_delay() for a call of depth 0, in a few instructions if its gap is like the last. */
ALWAYS_INLINE double delays_draw(rondo_cursor *cursor, uint64_t seed)
{
    const struct fixed_draw *fixed = &cursor->token->fixed;
    if (UNLIKELY(fixed->after != 1 + cursor->previous || cursor->outer_calls > cursor->stretch_calls ||
                 *fixed->left == 0))
        return rondo_cursor_draw_delay(cursor, seed);
    --*fixed->left;
    return fixed->brief * cursor->scale + cursor->extra + fixed->long_part;
}

/* The median of the gaps that most often came before a token, in the stream at the cursor. */
double delays_usual_gap(const rondo_cursor *cursor, size_t token);
/* The tracer's mean time between two calls of that stream, which exact gaps include. */
double delays_overhead(const rondo_cursor *cursor);
