/* Implements --record, which traces the replay itself. Replay is linked twice: rondo-replay with
 * recording_without_tracer.c, and rondo-replay-traced with recording_with_tracer.c and the tracer. */
#pragma once

#include <stdbool.h>

/* Makes the rest of this process's calls go to the trace `output`. Prints a message and returns false on failure. */
bool recording_start(const char *output, char **argv);
