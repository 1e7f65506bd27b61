/* Works out what a rank will replay, and refuses what cannot be. */
#pragma once

#include "replay/call_actions.h"

struct layer_totals {
    double seconds, bytes;
};

struct rank_plan {
    int *threads; /* those with calls */
    size_t thread_count, mpi_thread_count;
    uint64_t calls;          /* of its first thread, at all depths */
    double original_seconds; /* without MPI_Init */
    double start_seconds;    /* in that */
    struct layer_totals original[LAYERS];
    bool finishes;      /* it gets as far as MPI_Finalize */
    uint64_t all_calls; /* of all threads */
    /* In a partial trace; see partial_cutoff.h. */
    uint64_t *cutoffs; /* by thread, how many of its calls are replayed; NULL for all */
    uint64_t not_reached;
};

/* For replay->rank. Unless it is `kept`, its arrays last only until the next call. */
struct rank_plan plan_make(struct replay *replay, bool kept);
/* For one process that checks them all. Only the job's times and bytes are filled in. */
struct rank_plan plan_all_ranks(struct replay *replay);
/* Bytes are summed. So are seconds, or else the larger counts. */
void layer_totals_add(struct layer_totals sum[LAYERS], const struct layer_totals other[LAYERS], bool sums_seconds);
