/* Works out what each MPI call of a partial trace provides to other ranks and needs from them, as keys of
 * dependency_counts.h.
 *
 * The key of a communicator, file or window comes from the call that made it: its parent, the number of collectives on
 * the parent so far, and its colour. So all members compute the same key without communicating. */
#pragma once

#include "replay/partial/dependency_counts.h"
#include "replay/prepare/rank_plan.h"

struct dependencies;
typedef bool admit_function(struct dependencies *deps, const rondo_call *call);

struct dependencies {
    struct replay *replay;
    struct dependency_counts counts;
    bool sends_wait; /* a send needs its receive, since a stopped rank with threads cannot drain at once */
    uint64_t host;
    admit_function **admitters;                    /* by function */
    struct vector comms, files, windows, requests; /* by slot */
    struct vector provided;                        /* the counts that the current call has raised */
};

void dependencies_open(struct dependencies *deps);
/* Call this before each pass over the rank's calls. */
void dependencies_restart(struct dependencies *deps);
/* Returns whether the other ranks may do what replay->call needs. If so, counts what the call provides. */
bool dependencies_admit(struct dependencies *deps);
