/* Sums up the MPI calls and the waiting of each source line. */
#pragma once

#include "analyze/times/delays.h"

/* The calls of one function on one line. Times are means over all ranks. */
struct wait_site {
    const rondo_source *source;
    const struct token_facts *token; /* the first of its tokens */
    double calls, bytes;             /* over all ranks */
    double seconds, waiting;
    double most; /* the seconds of the rank that spends most there */
    int64_t most_rank;
    /* The delay that explains most of its waiting, or NULL, and how much its culprit explains in all. */
    const struct delay *delay;
    double of_culprit;
};

struct wait_sites {
    size_t count;
    struct wait_site *items; /* the longest time first */
};

/* Takes the calls of MPI and MPI-IO after start-up, and of file locks. Allocates in the lasting arena. */
struct wait_sites wait_sites_gather(const struct time_profile *profile, struct delays delays);
/* Returns the rank that a site mostly waits for, or -1 if there is no one such rank. */
int64_t wait_site_culprit(const struct wait_site *site);
