/* Adds calls to a trace that is already written: those after MPI_Finalize, and those of processes that outlive the
 * first. A node's processes collect theirs in its live spool, and the last adds them all. Until then a notice in the
 * trace says that it is incomplete. All of this is for errand_run(). */
#pragma once

#include "wrap/spool/live_spool.h"

/* The trace is written, and the journals that it holds are gone. */
void late_open(const struct live_spool *live, const struct output *output);
/* NULL before that. */
const struct output *late_trace(const struct live_spool *live);
/* A process has calls that the trace lacks. */
void late_announce(const struct live_spool *live);
/* Adds a section at once, and frees it. With `is_last`, no other process has calls to add. */
bool late_add(const struct live_spool *live, struct blob section, bool is_last);

/* Keeps a rank's section for late_flush(), and frees it. */
bool late_keep(const struct live_spool *live, struct blob section);
/* Adds all that were kept, unless some of the node's ranks are still running. Else they stay for `rondo recover`. */
void late_flush(const struct live_spool *live);
