/* Reads ahead in the trace from a non-blocking receive to the call that completes it, since only that call records
 * which message it matched, or that it was cancelled. */
#pragma once

#include "replay/replay_state.h"

/* The columns of a status and of a completion. */
enum { MATCH_SOURCE, MATCH_TAG, MATCH_BYTES, MATCH_WIDTH };
enum { COMPLETED_SLOT, COMPLETED_MATCH, COMPLETED_WIDTH = 1 + MATCH_WIDTH };

struct slot_list {
    const int64_t *slots;
    int64_t count;
};

/* Returns the slots of a call's request argument, whether that is one request or an array. */
struct slot_list slots_of(const rondo_call *call, const rondo_arg *requests);

/* Fills `status` with the outcome of the receive that the current call posts or starts in `slot`. requests.h explains
 * `turn`. The column MATCH_BYTES says only whether the receive was cancelled. */
void lookahead_outcome(struct replay *replay, int64_t slot, int64_t turn, int64_t status[MATCH_WIDTH]);
/* Forgets what was read, so that the thread's calls can be gone through again from the start. */
void lookahead_reset(struct replay *replay);
/* Returns the recorded turns of a call's requests, or NULL if the call makes the requests. */
const rondo_arg *turns_of(const rondo_call *call, const rondo_arg *requests);
