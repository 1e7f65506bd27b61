/* Merges the ranks' bundles in a binary radix tree. Where a step fails, the ranks that it brought are marked missing
 * and their calls are counted as lost. */
#pragma once

#include "compress/merge.h"

#include <mpi.h>

/* A range of ranks. */
struct merged {
    struct blob streams;
    uint64_t calls; /* that they made, whether they are there or not */
    bool is_whole;
};

/* Collective. Frees `own`. Only rank 0 gets streams back. */
struct merged reduce_to_first_rank(MPI_Comm comm, struct merged own, struct job_clock clock);
