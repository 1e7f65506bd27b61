/* Merges the journals that the processes of a tree left in its spool. It uses no malloc. */
#pragma once

#include "wrap/core/collect_streams.h"

struct gathering {
    const char *spool; /* NULL if there are no journals */
    uint64_t run;
    struct journal_process own_process;
    bool takes_others; /* every process that has ended, besides this one */
    struct harvest *own;
    uint64_t origin, length; /* of the job, in nanoseconds */
    uint64_t first_rank;
    bool is_for_rank; /* all streams become threads of that one */

    struct arena arena;
    struct table harvested; /* the paths of its own journals */
    struct vector journals;
    uint64_t ranks; /* with calls */
    bool leaves_some;
    int pauses;
};

/* Processes become ranks in the order of their first streams. Without any calls there is one rank, and `ranks` is 0. */
struct blob gather_streams(struct gathering *gathering);
/* Removes the journals that were merged, if asked. */
void gather_end(struct gathering *gathering, bool remove);
