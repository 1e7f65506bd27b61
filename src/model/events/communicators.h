/* Resolves one rank's communicator and window handles to the world ranks of their members.
 *
 * A slot number is reused after its handle is freed, and loops and threads are not read in order of time. A lookup
 * therefore picks among the communicators of a slot by their size and the caller's rank in them, which the call records
 * in its `place` parameter. If several match, it takes the latest. */
#pragma once

#include "base/hash_table.h"
#include "model/events/analysis_context.h"

struct comm {
    struct comm *other;  /* the previous communicator with this slot */
    const int64_t *runs; /* the members, as triples of first rank, stride and count */
    size_t run_count;
    int64_t size;
    int64_t own;             /* the caller's rank; -1 if the members are a remote group */
    uint64_t hash;           /* of the members */
    uint64_t earlier_copies; /* how many communicators with the same members the rank had created before */
    bool is_world, is_self;
};

struct comms {
    struct analysis *analysis;
    int64_t rank;
    struct comm world, self;
    int64_t runs[6];
    struct table slots;           /* the latest communicator of each slot */
    struct table made;            /* how many were created, by hash of the members */
    bool has_reuse, is_ambiguous; /* some slot has had different members; `place` cannot tell them apart */
};

/* Finds all communicators that a rank creates. Moves the analysis's cursor. */
void comms_scan(struct comms *comms, struct analysis *analysis, int64_t rank);
/* Call this for each call that creates a communicator or window, in order of time. */
void comms_track(struct comms *comms, const struct facts *facts, const rondo_call *call);
/* Returns the communicator of a call, or NULL if it is unknown. */
const struct comm *comms_find(const struct comms *comms, const struct facts *facts, const rondo_call *call);
/* Returns the world rank of a member, or -1. */
int64_t comm_member(const struct comm *comm, int64_t rank);
