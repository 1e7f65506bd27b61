/* Plans the replay of a workflow as stages, each of which is one ordinary replay: an MPI job, a process tree, or the
 * part of a script between the jobs that it launched. */
#pragma once

#include "model/events/trace_set.h"

struct replay_stage {
    const struct set_member *member;
    struct slice part; /* the bytes of its trace, if it is a part of the member's */
    const char *program;
    int64_t ranks;
    double from, to;           /* on the common clock; a stage waits for those whose `to` is not after its `from` */
    double launched, returned; /* the same with its launcher's own time, which the replay's launcher takes again */
};

/* Returns a vector of struct replay_stage in the analysis's lasting arena, in order of `from`. */
struct vector replay_plan_make(struct analysis *analysis, const struct trace_set *set);
