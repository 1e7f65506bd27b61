/* Fills in the rondo_error that a failed function returns to its caller. */
#pragma once

#include "rondo/trace.h"

/* Formats the message into `error`. Always returns false, so that a caller can write `return set_error(...)`. */
__attribute__((format(printf, 2, 3))) bool set_error(rondo_error *error, const char *format, ...);
