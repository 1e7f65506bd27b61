/* What each MPI call of a partial trace gives to other ranks and needs of them, as keys of dependency_counts.h.
 *
 * A communicator, file or window is known by the call that made it: its parent, how many collectives that had seen, and
 * its colour. So all members arrive at one key without communicating. */
#pragma once

#include "replay/partial/dependency_counts.h"
#include "replay/prepare/plan.h"

struct demands;
typedef bool demand_function(struct demands *demands, const rondo_call *call);

struct demands {
    struct replay *replay;
    struct tallies tallies;
    bool sends_wait; /* for their receives, where a rank that stops cannot take stray messages at once */
    uint64_t host;
    demand_function **admitters;                   /* by function */
    struct vector comms, files, windows, requests; /* by slot */
    struct vector gifts;                           /* of the current call: places of counts */
};

void demands_open(struct demands *demands);
/* Before each walk over the rank's calls. */
void demands_restart(struct demands *demands);
/* Whether the other ranks may do what replay->call needs. If so, counts what it gives. */
bool demands_admit(struct demands *demands);
