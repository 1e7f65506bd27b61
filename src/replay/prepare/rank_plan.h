/* Works out a rank's threads and totals before it is replayed, and refuses a rank that cannot be replayed. */
#pragma once

#include "replay/call_actions.h"

struct layer_totals {
    double seconds, bytes;
};

struct rank_plan {
    int *threads; /* the threads that made calls */
    size_t thread_count, mpi_thread_count;
    uint64_t calls;          /* of its first thread, at all depths */
    double original_seconds; /* the job's run time, without MPI_Init */
    double start_seconds;    /* the job's time in MPI_Init */
    struct layer_totals original[LAYERS];
    bool finishes;      /* the rank reaches MPI_Finalize */
    uint64_t all_calls; /* of all threads */
    /* In a partial trace; see partial_cutoff.h. */
    uint64_t *cutoffs; /* by thread, how many of its calls are replayed; NULL for all */
    uint64_t not_reached;
};

/* Plans replay->rank. Unless `kept` is true, the plan's arrays last only until replay->call_arena is reset. */
struct rank_plan plan_make(struct replay *replay, bool kept);
/* Checks every rank in one process. The result has only the job's times and bytes. */
struct rank_plan plan_all_ranks(struct replay *replay);
/* Sums the bytes. Seconds are summed if `sums_seconds`, and otherwise the larger value is kept. */
void layer_totals_add(struct layer_totals sum[LAYERS], const struct layer_totals other[LAYERS], bool sums_seconds);
