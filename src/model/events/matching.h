/* Adds to a rank's events what ties them to the calls of other ranks: the identities of communicators
 * (comm_identity.h), of collective calls, and of messages (channels.h). events.c calls this for NEEDS_IDENTITIES and
 * NEEDS_MATCHES. */
#pragma once

#include "model/events/channels.h"
#include "model/events/comm_identity.h"

struct events;

/* The state that the threads of a rank share. */
struct matching {
    struct numbering numbering;
    struct identities identities;
    struct channels channels;
};

/* The state of the thread that is being read. */
struct thread_matching {
    struct lookahead lookahead;
    uint64_t calls; /* read so far */
    int thread;
    struct comm_use use; /* of the latest call */
};

/* If several of the rank's threads call MPI, this reads all its calls a few times. Moves the cursor of `events`. */
void matching_open(struct events *events, int64_t rank);
/* Call this, and seek, to read the rank's calls again. */
void matching_restart(struct events *events);
/* Call this for every call of a thread, of any layer, before messages_follow(). */
void matching_follow(struct events *events, const struct facts *facts, rondo_event *event);
