/* Prints the summary of a replay or of a dry run, as text or JSON. */
#pragma once

#include "replay/engine.h"
#include "replay/prepare/disk_space.h"

struct size_text {
    char text[32];
};

/* Formats a size with one decimal, as in "1.5 MiB". */
struct size_text size_text(double bytes);

void summary_of_needs(const struct replay *replay, const struct space *spaces);
/* In an MPI job this is collective, and rank 0 prints. For a process tree, pass the sums over all processes, and set
 * replay->rank to the first rank with a call that differed. */
void summary_of_run(const struct replay *replay, const struct rank_plan *plan, const struct outcome *outcome);
