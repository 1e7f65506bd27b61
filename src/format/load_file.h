/* Brings a trace file into memory. It uses raw system calls, so that a tool that traces a replay does not see them. */
#pragma once

#include "base/blob.h"
#include "rondo/trace.h"

/* Returns NO_BLOB on failure. A regular file is mapped, so a damaged one is read only as far as needed to refuse it. */
struct blob load_file(const char *path, rondo_error *error);
/* Sets the error to "PATH: CAUSE", or only the cause if the path is empty. `error` may be NULL. */
void load_set_error(rondo_error *error, const char *path, const char *cause);
