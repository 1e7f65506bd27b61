/* What replay does in place of calls that --layer posix and --io-only take out. It keeps the order that they enforced
 * between ranks, through PMPI, so a tool that watches the replay sees none of it. */
#pragma once

#include "replay/replay_state.h"

/* The MPI-IO call whose POSIX calls are being reissued. */
struct lowering {
    MPI_Comm comm, ending;
    int barriers_done, barriers;
};

void lowering_begin(struct replay *replay, struct lowering *lowering);
/* Before each call beneath it. */
void lowering_continue(struct replay *replay, struct lowering *lowering);
/* Before the next call that is not. */
void lowering_end(struct replay *replay, struct lowering *lowering);

/* Stands in for the current call, a collective one. */
void synchronise_like(struct replay *replay);
/* The current call's arguments, with nothing to move. */
const rondo_arg *emptied_arguments(struct replay *replay);
