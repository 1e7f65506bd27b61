/* What each MPI call of a partial trace gives to other ranks and needs of them, as keys of dependency_counts.h.
 *
 * A communicator, file or window is known by the call that made it: its parent, how many collectives that had seen, and
 * its colour. So all members arrive at one key without communicating. */
#pragma once

#include "replay/partial/dependency_counts.h"
#include "replay/prepare/rank_plan.h"

struct dependencies;
typedef bool admit_function(struct dependencies *deps, const rondo_call *call);

struct dependencies {
    struct replay *replay;
    struct dependency_counts counts;
    bool sends_wait; /* for their receives, where a rank that stops cannot take stray messages at once */
    uint64_t host;
    admit_function **admitters;                    /* by function */
    struct vector comms, files, windows, requests; /* by slot */
    struct vector provided;                        /* of the current call: places of counts */
};

void dependencies_open(struct dependencies *deps);
/* Before each walk over the rank's calls. */
void dependencies_restart(struct dependencies *deps);
/* Whether the other ranks may do what replay->call needs. If so, counts what it gives. */
bool dependencies_admit(struct dependencies *deps);
