/* The file that a recovered trace goes to. */
#pragma once

#include "base/blob.h"
#include "rondo/trace.h"

/* The file at the path if it is the trace that this run wrote at its end. */
struct blob place_finished_trace(const char *path, uint64_t run);
/* Writes a private file and renames it. Anything but the same job's trace is replaced only with `may_replace`. */
bool place_trace(const char *path, struct blob file, bool may_replace, rondo_error *error);
