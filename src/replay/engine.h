/* Reissues one thread's calls, with the computation between them as delays. */
#pragma once

#include "replay/mpi/substitute_barriers.h"
#include "replay/prepare/rank_plan.h"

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
    double origin;             /* when the job's replay began */
    uint64_t cutoff;           /* the number of calls after which it stops */
    const bool *polls_to_wait; /* see polling_loops.h */
    bool shows_progress;
    struct events *plugins; /* NULL without plugins */

    rondo_cursor *cursor;
    uint64_t empty_polls; /* in a row */
    double slowness;      /* seconds of replay for each of computation */
    double first_delay;   /* drawn before the clock starts */
    double in_library;    /* seconds that a library spent between the calls beneath it */
    int top;              /* calls down to this depth are the program's, or a library's that is not reissued */
    struct lowering lowering;
    struct stream_progress *mark;        /* of the stream at the cursor */
    uint64_t stream_start;               /* the position of its first call */
    enum layer layer;                    /* of the last calls that were reissued */
    uint64_t layer_since, outside_since; /* the clock and the pacer's `outside` when they began */
    uint64_t ticks[LAYERS];
    struct outcome outcome;
};

/* A failure is reissued if replay's directory will reproduce it, or if it took a message. Others, such as a full disk
 * or a bad argument, would succeed here or cannot be rebuilt. */
bool is_reproducible(const rondo_call *call);

/* Does what takes time before the first call. The fields above `cursor` are the caller's to set. */
void engine_prepare(struct engine *engine);
void engine_run(struct engine *engine);
/* Adds up outcomes. Seconds in a layer are added too if the two are threads of one rank; else the larger counts. */
void outcome_add(struct outcome *sum, const struct outcome *other, bool are_threads);
