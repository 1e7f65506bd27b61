/* Puts the ranks on one clock. Those on one machine have it already, and the others measure their offset. */
#ifndef RONDO_WRAP_MPI_CLOCKS_H
#define RONDO_WRAP_MPI_CLOCKS_H

#include "compress/merge.h"

#include <mpi.h>

/* Collective. The job runs from the start of its first process until the last rank gets here. */
struct job_clock clocks_agree(MPI_Comm comm);

#endif
