/* Gives each communicator, window and MPI file a key that all its members work out alike, each from its own calls, and
 * numbers the collective calls on it.
 *
 * MPI makes the members of a communicator call its collectives in the same order. So a key is a hash of the parent's
 * key, the number of objects derived from the parent before, and the members, which tell the parts of a split apart.
 *
 * A key is *certain* unless threads leave that order open, or leave open which object a reused slot held. An uncertain
 * key is still right for the calls of a thread that keeps to its own objects, but must not be reported as a fact. */
#pragma once

#include "model/events/communicators.h"
#include "model/events/numbering.h"

struct identities {
    struct comms *comms;
    struct numbering *numbering;
    struct table owners; /* by slot: the pass and thread that filled it, until that thread frees it */
};

/* What a call does with communicators, windows and files. */
struct comm_use {
    struct comm_key key;     /* of the object that the call acts on */
    int64_t collective;      /* the call's number among the collectives on that object; -1 if none or unknown */
    const struct comm *made; /* may be NULL */
};

/* Call this in place of comms_track(), for each MPI call of a thread in order. */
struct comm_use identities_follow(struct identities *identities, const struct facts *facts, const rondo_call *call);
