/* What one rank's communicators and windows stand for: the world ranks of their members.
 *
 * A slot may be used again, and loops and threads are not read in the order of time. So a communicator is told from
 * the others of its slot by its size and the caller's rank in it, and only then by being the latest. */
#pragma once

#include "base/hash_table.h"
#include "model/events/analysis.h"

struct comm {
    struct comm *other;  /* that has had the slot */
    const int64_t *runs; /* first, stride and count */
    size_t run_count;
    int64_t size;
    int64_t own;    /* the caller's rank; -1 if the members are a remote group */
    uint64_t hash;  /* of the members */
    uint64_t twins; /* how many with these members the rank had made before */
    bool is_world, is_self;
};

struct comms {
    struct analysis *analysis;
    int64_t rank;
    struct comm world, self;
    int64_t runs[6];
    struct table slots;           /* the latest of each */
    struct table made;            /* by hash */
    bool has_reuse, is_ambiguous; /* some slot has had other members; and place does not tell which */
};

/* Finds all that a rank makes. Uses the analysis's cursor. */
void comms_survey(struct comms *comms, struct analysis *analysis, int64_t rank);
/* For each call that makes one, in the order of time. */
void comms_note(struct comms *comms, const struct facts *facts, const rondo_call *call);
/* That of a call, or NULL if it is unknown. */
const struct comm *comms_find(const struct comms *comms, const struct facts *facts, const rondo_call *call);
/* A member's world rank, or -1. */
int64_t comm_member(const struct comm *comm, int64_t rank);
