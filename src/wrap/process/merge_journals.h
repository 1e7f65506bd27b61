/* Merges the journals that the processes of a tree left in its spool. It uses no malloc. */
#pragma once

#include "wrap/core/collect_streams.h"

struct journal_merge {
    const char *spool; /* NULL if there are no journals */
    uint64_t run;
    struct journal_process own_process;
    bool takes_others; /* also merge every other process that has ended */
    struct collected_streams *own;
    uint64_t origin, length; /* of the job, in nanoseconds */
    uint64_t first_rank;
    bool is_for_rank; /* all streams become threads of `first_rank` */

    struct arena arena;
    struct table own_paths; /* the paths of this process's own journals */
    struct vector journals;
    uint64_t ranks;            /* how many processes had calls */
    struct table rank_numbers; /* 1 + the rank of each of those processes, by its number */
    bool leaves_some;
    int pauses;
};

/* Returns the merged bundle. Processes become ranks in the order of their first streams. If there are no calls, the
 * bundle has one empty rank, and `ranks` is 0. */
struct blob merge_journals(struct journal_merge *merge);
/* Adds the processes that the trace lacks to a bundle, with the ranks that the merge gave them. */
struct blob merge_attach_processes(const struct journal_merge *merge, struct blob streams);
/* Frees the merge's memory. With `remove`, it also removes the journals that were merged. */
void merge_journals_end(struct journal_merge *merge, bool remove);
