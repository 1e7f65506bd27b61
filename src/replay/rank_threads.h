/* Replays one rank, with a thread for each of the job's. */
#pragma once

#include "replay/engine.h"

enum { EXIT_BAD_INPUT = 2 };

/* Collective in an MPI job. In a process tree, `origin` is when its replay began. */
struct outcome threads_run(struct replay *replay, const struct rank_plan *plan, double origin);
/* Says why the replay failed, unless another thread has, and ends this process and those that wait for it. */
_Noreturn void threads_abort(const struct replay *replay);
