/* What `rondo replay` prints, as text or JSON. */
#pragma once

#include "replay/engine.h"
#include "replay/prepare/disk_space.h"

struct size_text {
    char text[32];
};

/* "1.5 MiB" */
struct size_text size_text(double bytes);

void summary_of_needs(const struct replay *replay, const struct space *spaces);
/* Collective, and rank 0 prints. For a process tree it takes the sums, and replay->rank is the first that differed. */
void summary_of_run(const struct replay *replay, const struct rank_plan *plan, const struct outcome *outcome);
