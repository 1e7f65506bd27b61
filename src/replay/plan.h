/* Decides once for each function of the trace how its calls are replayed, and refuses what cannot be. */
#ifndef RONDO_REPLAY_PLAN_H
#define RONDO_REPLAY_PLAN_H

#include "replay/replay.h"

enum layer { LAYER_POSIX, LAYER_MPIIO, LAYER_MPI, LAYERS };

extern const char *const LAYER_NAMES[LAYERS];

enum action {
    ACTION_REISSUE,
    ACTION_NOTHING,     /* replay does it anyway */
    ACTION_LEAVE_OUT,   /* and count it */
    ACTION_LOWER,       /* --layer posix: keep its synchronisation, and reissue the calls beneath it */
    ACTION_EMPTY,       /* --io-only: pass an empty message in its place */
    ACTION_SYNCHRONISE, /* --io-only: keep the order that this collective enforced */
};

struct step_plan {
    enum action action;
    enum layer layer;
    const struct replayer *replayer;
    bool is_narrowed; /* a large-count form that this MPI lacks */
};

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
