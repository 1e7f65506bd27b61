/* Merges the ranks' bundles onto rank 0 along a binary tree. If a step fails, the ranks that it would have added are
 * marked as missing, and their calls are counted as lost. */
#pragma once

#include "compress/merge.h"

#include <mpi.h>

/* The merged streams of a range of ranks. */
struct merged {
    struct blob streams;
    uint64_t calls; /* how many calls the ranks made, including those missing from `streams` */
    bool is_whole;
};

/* This is collective, and frees `own`. Only rank 0 gets streams back. */
struct merged reduce_to_first_rank(MPI_Comm comm, struct merged own, struct job_clock clock);
