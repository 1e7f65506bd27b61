/* One-sided communication. Each pending fetch has its own buffer until a call completes it.
 *
 * A displacement in a dynamic window was an address in the job's target process. So each rank attaches a stand-in,
 * twice as large as anything that the job attached, and displacements are folded into that. */
#pragma once

#include "replay/payload_buffers.h"

enum { ALL_TARGETS = INT_MIN };

/* `slot` is the window's in all of these. This one gives it the current call's loans. The communicator is null unless
 * the window is dynamic. */
void window_bind(struct replay *replay, int64_t slot, MPI_Win win, MPI_Comm dynamic_on);
/* The displacement to use for a transfer that touches `reach` of the target. */
MPI_Aint window_displacement(struct replay *replay, int64_t slot, int target, int64_t recorded,
                             struct footprint footprint);
/* The memory that stands for what the job attached at an address, and for what it then detached there. */
void *window_attach(struct replay *replay, int64_t slot, int64_t address, int64_t size);
void *window_detach(struct replay *replay, int64_t slot, int64_t address);

/* After a fetch, and before a call that completes those from a target. */
void window_keep_fetched(struct replay *replay, int64_t slot, int target);
void window_give_up_fetched(struct replay *replay, int64_t slot, int target);
/* Leaves the exposure epoch open exactly if the job's MPI_Win_test did. */
void window_after_test(struct replay *replay, MPI_Win win, bool ended, bool ended_in_job);
