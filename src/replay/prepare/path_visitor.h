/* Visits the paths that a rank's calls name, for the passes that prepare a replay. */
#pragma once

#include "replay/replay_state.h"

struct named_path {
    const char *path; /* as recorded, with the links that the job had made resolved */
    bool is_first;    /* it is the call's first path */
    /* In a process tree, the logical clock: a call's value is at least that of any call it depends on. Otherwise 0. */
    uint64_t clock;
};

/* Visits each path of replay->rank, with replay->call set. Nested calls count too, since they show what MPI-IO touched.
 * Consecutive reads or writes of one file may arrive as one call. plan_make() must have been called. */
void for_each_path(struct replay *replay, void (*visit)(struct replay *, struct named_path, void *), void *context);
