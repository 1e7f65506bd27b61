/* Replaces the calls that --layer posix and --io-only take out with barriers and empty messages, which keep the order
 * between ranks. They go through PMPI, so a tool that watches the replay does not see them. */
#pragma once

#include "replay/replay_state.h"

/* An MPI-IO call that is being *lowered*: replaced by barriers around the POSIX calls that were beneath it. */
struct lowering {
    MPI_Comm comm, ending;
    int barriers_done, barriers;
};

void lowering_begin(struct replay *replay, struct lowering *lowering);
/* Call this before each call beneath the MPI-IO call. */
void lowering_continue(struct replay *replay, struct lowering *lowering);
/* Call this before the first call that is not beneath it. */
void lowering_end(struct replay *replay, struct lowering *lowering);

/* Replaces the current call, a collective, with one that moves no data but makes the same ranks wait. */
void synchronise_like(struct replay *replay);
/* Returns the current call's arguments with all counts set to 0. */
const rondo_arg *emptied_arguments(struct replay *replay);
