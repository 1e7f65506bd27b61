/* The replay engine: the loop that reads one thread's calls, waits for the delay before each, and reissues it. */
#pragma once

#include "replay/mpi/substitute_barriers.h"
#include "replay/prepare/rank_plan.h"

/* What a replay did, for the summary. */
struct outcome {
    double seconds, preparation_seconds;
    uint64_t reissued, differed, left_out, polls_spared;
    struct difference {
        const char *function;
        int thread;
        uint64_t position;
        char file[192];
    } first_difference;
    const char *first_left_out; /* a function's name */
    struct layer_totals layers[LAYERS];
};

struct engine {
    struct replay *replay;
    const struct rank_plan *plan;
    double origin;             /* when the whole replay began */
    uint64_t cutoff;           /* the number of calls after which it stops */
    const bool *polls_to_wait; /* see polling_loops.h */
    bool shows_progress;
    struct events *plugins; /* NULL without plugins */

    rondo_cursor *cursor;
    uint64_t empty_polls; /* consecutive polls that found nothing */
    double slowness;      /* seconds of delay for each second of the job's computation */
    double first_delay;   /* drawn before the clock starts */
    double in_library;    /* seconds that HDF5 or PnetCDF spent between the calls beneath it */
    int top;              /* calls down to this depth are reissued; deeper ones happen by themselves */
    struct lowering lowering;
    struct stream_progress *mark;        /* the schedule's entry for the current stream */
    uint64_t stream_start;               /* the position of that stream's first call */
    enum layer layer;                    /* of the last calls that were reissued */
    uint64_t layer_since, outside_since; /* the clock and pacer.outside when those calls began */
    uint64_t ticks[LAYERS];
    struct outcome outcome;
};

/* Returns whether a call that failed in the job is reissued. It is if replay's directory will reproduce the failure, or
 * if the call took a message. Other failures, such as a full disk or a bad argument, cannot be reproduced. */
bool is_reproducible(const rondo_call *call);

/* Does the slow work before the clock starts. The caller first sets the fields above `cursor`. */
void engine_prepare(struct engine *engine);
void engine_run(struct engine *engine);
/* Adds up outcomes. A layer's seconds are summed for threads of one rank. For ranks, the largest counts. */
void outcome_add(struct outcome *sum, const struct outcome *other, bool are_threads);
