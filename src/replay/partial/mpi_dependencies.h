/* Works out what each MPI call of a partial trace provides to other ranks and needs from them, as keys of
 * dependency_counts.h. They are made from the model's keys for communicators and channels, which all ranks compute
 * alike without communicating. Threads that share a channel share its count, so a key need not be certain. */
#pragma once

#include "model/events/events.h"
#include "replay/partial/dependency_counts.h"
#include "replay/prepare/rank_plan.h"

enum { FOR_RECEIPTS = FIRST_FREE_PURPOSE, FOR_LOCKS, FOR_EPOCHS, FOR_STARTS, FOR_ARRIVALS, FOR_PROGRESS };

struct dependencies;
typedef bool admit_function(struct dependencies *deps, const rondo_event *event);

struct dependencies {
    struct replay *replay;
    struct dependency_counts counts;
    bool sends_wait; /* a send needs its receive, since a stopped rank with threads cannot drain at once */
    struct events *events;
    admit_function **admitters; /* by function */
    struct vector requests;     /* by slot */
    struct vector provided;     /* the counts that the current call has raised */
};

void dependencies_open(struct dependencies *deps, struct analysis *analysis);
/* Call this before each pass over the rank's calls. */
void dependencies_restart(struct dependencies *deps);
/* Returns whether the other ranks may do what the latest of deps->events needs. If so, counts what it provides. */
bool dependencies_admit(struct dependencies *deps, const rondo_event *event);
