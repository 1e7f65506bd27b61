/* Replays the windows of one-sided communication. Each pending fetch has its own buffer until a call completes it. In
 * all of these functions, `slot` is the window's.
 *
 * A displacement in a dynamic window was an address in the job's target process. So each rank attaches a stand-in
 * buffer, twice as large as anything that the job attached, and displacements are wrapped into that buffer. */
#pragma once

#include "replay/payload_buffers.h"

enum { ALL_TARGETS = INT_MIN };

/* Binds a new window, which keeps the call's pooled buffers. `dynamic_on` is MPI_COMM_NULL unless it is dynamic. */
void window_bind(struct replay *replay, int64_t slot, MPI_Win win, MPI_Comm dynamic_on);
/* Returns the displacement for a transfer that touches `footprint` in the target. */
MPI_Aint window_displacement(struct replay *replay, int64_t slot, int target, int64_t recorded,
                             struct footprint footprint);
/* These return the memory that stands for what the job attached, or detached, at `address`. */
void *window_attach(struct replay *replay, int64_t slot, int64_t address, int64_t size);
void *window_detach(struct replay *replay, int64_t slot, int64_t address);

/* Call the first after a fetch, and the second before a call that completes the fetches from `target`. */
void window_keep_fetched(struct replay *replay, int64_t slot, int target);
void window_release_fetched(struct replay *replay, int64_t slot, int target);
/* Leaves the exposure epoch open exactly if the job's MPI_Win_test did. */
void window_after_test(struct replay *replay, MPI_Win win, bool ended, bool ended_in_job);
