/* Adds calls to a trace that is already written: those after MPI_Finalize, and those of processes that outlive the
 * root. A node's processes collect such calls in its live spool, and the last process adds them all. Until then, a
 * section in the trace says that it is incomplete. Run all of these through private_io_run(). */
#pragma once

#include "wrap/spool/live_spool.h"

/* Call this once the trace is written, and the journals that went into it are removed. */
void late_open(const struct live_spool *live, const struct output *output);
/* Returns the written trace, or NULL before late_open(). */
const struct output *late_trace(const struct live_spool *live);
/* Marks the trace as incomplete, because a process has calls that it lacks. */
void late_announce(const struct live_spool *live);
/* Adds a section to the trace at once, and frees it. `is_last` says that no other process has calls to add. */
bool late_add(const struct live_spool *live, struct blob section, bool is_last);

/* Keeps a rank's section for late_flush(), and frees it. */
bool late_keep(const struct live_spool *live, struct blob section);
/* Adds all kept sections, once all the node's ranks have ended. On failure they stay for `rondo recover`. */
void late_flush(const struct live_spool *live);
