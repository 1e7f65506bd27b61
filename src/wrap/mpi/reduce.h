/* Merges the ranks' bundles up a binary radix tree, in log2(ranks) rounds. */
#ifndef RONDO_WRAP_MPI_REDUCE_H
#define RONDO_WRAP_MPI_REDUCE_H

#include "compress/merge.h"

#include <mpi.h>

/* Collective. Uses up `own`. Rank 0 gets the whole job, or a failed bundle if any step failed; the others get none. */
struct bundle reduce_to_first_rank(MPI_Comm comm, struct bundle own);

#endif
