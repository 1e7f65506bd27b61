/* Gives each point-to-point message an identity that its sender and its receiver work out alike, each from its own
 * calls: its *channel*, which is a hash of its communicator, sender, receiver and tag, and its number on that channel.
 *
 * Messages on one channel do not overtake each other, and of two receives that could take a message, the one posted
 * first does. So the nth send on a channel goes to the nth receive that was posted and ends up on that channel. */
#pragma once

#include "model/events/messages.h"
#include "model/events/numbering.h"
#include "model/events/receive_lookahead.h"

struct channels {
    struct numbering *numbering;
    int64_t rank;
    bool cancels;    /* the job cancels requests */
    bool has_doubts; /* some request of the rank may or may not have used a channel */

    /* Set these before each call. */
    struct lookahead *lookahead;
    uint64_t position; /* of the call among its thread's calls */
    int thread;
};

/* Fills in the identities of a transfer that the current call posts or starts. `slot` is -1 if the call blocks. */
void channels_post(struct channels *channels, struct posting *posting, int64_t slot);
/* Does the same for a probe that leaves its message for a later receive. */
void channels_peek(struct channels *channels, struct posting *posting);
/* Notes a new persistent request. */
void channels_prepare(struct channels *channels, struct posting *posting, int64_t slot, bool is_partitioned);
/* Notes that the current call may have cancelled a request that another thread posted. */
void channels_doubt_slot(struct channels *channels, int64_t slot);
