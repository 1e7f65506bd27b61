/* Saves an encoded trace to its file, for `rondo recover` and the trace writer, without overwriting a better trace. */
#pragma once

#include "base/blob.h"
#include "rondo/trace.h"

/* Returns the file's bytes if it is the trace that this run wrote when it finished, and otherwise no blob. */
struct blob load_finished_trace(const char *path, uint64_t run);
/* Writes a private temporary file and renames it. A file that is not this job's trace is replaced only with
 * `may_replace`. A finished trace is never replaced by a partial one of the same job, or by the trace of an earlier
 * job. */
bool save_trace(const char *path, struct blob file, bool may_replace, rondo_error *error);
