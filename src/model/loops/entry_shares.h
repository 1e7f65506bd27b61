/* Gives each entry of a loop tree its share of the run, as a mean over its ranks. */
#pragma once

#include "model/loops/loop_tree.h"
#include "model/loops/stream_profile.h"

/* A long stream is listed in parts, and needs its profile for each. So only a few of its group's members count. */
enum { PROFILED_MEMBERS = 4 };

struct share_finder {
    struct view views[PROFILED_MEMBERS];
    struct profile profiles[PROFILED_MEMBERS]; /* `view` is NULL until one is started */
    size_t view_count;
    /* If this is not 0, gathering fails with TOO_MANY_LINES once the streams have had so many lines in all. */
    size_t most_lines, lines;
};

extern const char TOO_MANY_LINES[];

/* Has the loops add shares to each entry that they gather. Call share_finder_close() before loops_close(). */
void share_finder_attach(struct share_finder *finder, struct loops *loops);
void share_finder_close(struct share_finder *finder);
/* Returns the cause of a failure in the finder, or NULL. */
const char *share_finder_error(const struct share_finder *finder);
