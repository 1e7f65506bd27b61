/* Reads ahead to the call that completes a receive, since only that knows what it matched. */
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

/* The outcome of the receive that the current call posts or starts in this slot, with this turn. Its bytes say only
 * whether it was cancelled. */
void lookahead_outcome(struct replay *replay, int64_t slot, int64_t turn, int64_t status[MATCH_WIDTH]);
/* So that the calls can be gone through again from the start. */
void lookahead_reset(struct replay *replay);
/* The turns that follow a call's requests, or NULL if it makes them. */
const rondo_arg *turns_of(const rondo_call *call, const rondo_arg *requests);
