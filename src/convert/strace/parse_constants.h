/* Turns the constants in a log into a trace's codes. strace prints them as names, as numbers with -X raw, or as both
 * with -X verbose. A number is assumed to mean what it does on this machine. */
#pragma once

#include "format/descriptor.h"

/* Scans names and numbers joined by '|' into the trace's code for `kind`, or into Linux's own value if `kind` is NULL.
 * Returns the position after them, or NULL. */
char *scan_constants(char *at, const struct kind *kind, int64_t *code);
/* Returns the code of the error that follows a result of -1, or 0 if none follows. An unknown name gives 4095. */
int64_t scan_error(char *at);
