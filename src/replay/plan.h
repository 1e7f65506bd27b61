/* Works out what a rank will replay, and refuses what cannot be. */
#ifndef RONDO_REPLAY_PLAN_H
#define RONDO_REPLAY_PLAN_H

#include "replay/actions.h"

struct layer_totals {
    double seconds, bytes;
};

struct plan {
    struct step_plan *steps; /* by function */
    int main_thread;         /* the one that calls MPI */
    uint64_t calls;          /* of this rank, at all depths */
    double original_seconds; /* without MPI_Init */
    struct layer_totals original[LAYERS];
};

/* For replay->rank. */
struct plan plan_make(struct replay *replay);

#endif
