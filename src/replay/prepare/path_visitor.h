/* Goes through the paths that a rank's calls name, before anything is replayed. */
#pragma once

#include "replay/replay_state.h"

struct named_path {
    const char *path; /* as recorded, but through the links that the job had made */
    bool is_first;    /* of the call's paths */
    /* In a process tree, a call that depends on another stream's has no lower number than that. Else 0. */
    uint64_t clock;
};

/* Sets replay->call for each visit. Calls beneath others count too: they show what MPI-IO touched.
 * Transfers that only continue one that was visited may come as one call. The rank must have been planned. */
void for_each_path(struct replay *replay, void (*visit)(struct replay *, struct named_path, void *), void *context);
/* The last path of a call that has two. */
const char *second_path(const rondo_call *call);
