/* Resolves one rank's handles of communicators, windows and MPI files to the world ranks of their members.
 * comm_identity.h adds a key on which all the members agree.
 *
 * A slot number is reused after its handle is freed, and loops and threads are not read in order of time. A lookup
 * therefore picks among the communicators of a slot by their size and the caller's rank in them, which the call records
 * in its `place` parameter. If several match, it takes the latest. */
#pragma once

#include "base/hash_table.h"
#include "model/events/analysis_context.h"

struct comm_key {
    uint64_t hash; /* 0 if there is none */
    bool is_certain;
};

/* It also stands for earlier objects with the same slot and members, so `key` changes when the slot is filled again. */
struct comm {
    struct comm *other;  /* the previous communicator with this slot */
    const int64_t *runs; /* the members, as triples of first rank, stride and count */
    size_t run_count;
    int64_t size;  /* 0 if the members are unknown, as for those of another job */
    int64_t own;   /* the caller's rank; -1 if the members are a remote group */
    uint64_t hash; /* of the members */
    struct comm_key key;
    bool is_world, is_self;
};

struct comms {
    struct analysis *analysis;
    int64_t rank;
    struct comm world, self;
    int64_t runs[6];
    struct table slots;           /* the latest communicator of each slot */
    bool has_reuse, is_ambiguous; /* some slot has had different members; `place` cannot tell them apart */
};

/* Finds all communicators that a rank creates. Moves the analysis's cursor. */
void comms_scan(struct comms *comms, struct analysis *analysis, int64_t rank);
/* Call this for each call that creates a communicator or window, in order of time. Returns what it made, or NULL. */
struct comm *comms_track(struct comms *comms, const struct facts *facts, const rondo_call *call);
/* The same for a call that opens an MPI file on the communicator `parent`, which may be NULL. */
struct comm *comms_track_file(struct comms *comms, const struct facts *facts, const rondo_call *call,
                              const struct comm *parent);
/* Returns the communicator of a call, or NULL if it is unknown. */
const struct comm *comms_find(const struct comms *comms, const struct facts *facts, const rondo_call *call);
/* The same for any argument that is a communicator, window or MPI file. `place` is 0 if the call has none. */
struct comm *comms_at(struct comms *comms, const rondo_call *call, int param, int64_t place);
/* Returns a number for such an argument's slot, which differs between the three kinds of handle. */
uint64_t slot_key(const rondo_call *call, int param);
/* Returns the world rank of a member, or -1. */
int64_t comm_member(const struct comm *comm, int64_t rank);
