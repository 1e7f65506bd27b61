/* Reissues one rank's calls, with the computation between them as delays. */
#ifndef RONDO_REPLAY_ENGINE_H
#define RONDO_REPLAY_ENGINE_H

#include "replay/plan.h"

struct outcome {
    double seconds;
    uint64_t reissued, differed, left_out;
    const char *first_difference; /* a function's name */
    struct layer_totals layers[LAYERS];
};

/* Collective. */
struct outcome engine_run(struct replay *replay, const struct plan *plan);

#endif
