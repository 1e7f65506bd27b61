/* Opens cursors that share what they learn about a trace, for a program that reads one rank's calls many times. */
#pragma once

#include "rondo/trace.h"

/* Returns a new cursor that shares the caches of `first`, or NULL without memory. It must be closed before `first`, and
 * no two such cursors may be used at the same time. With `keeps_series`, all of them keep each long series of values
 * once it has been parsed. That saves time if they stay on one rank, and only costs memory if they visit many. */
rondo_cursor *shared_cursor_open(rondo_cursor *first, bool keeps_series);
