/* Replays one rank, with one thread for each thread that it had in the job. */
#pragma once

#include "replay/engine.h"

enum { EXIT_BAD_INPUT = 2 };

/* Replays replay->rank. It is collective in an MPI job. In a process tree, `origin` is when the tree's replay began. */
struct outcome threads_run(struct replay *replay, const struct rank_plan *plan, double origin);
/* Prints why the replay failed, unless another thread has, and ends this process and all that wait for it. */
_Noreturn void threads_abort(const struct replay *replay);
