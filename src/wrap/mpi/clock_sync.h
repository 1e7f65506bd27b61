/* Puts the ranks on one clock. Those on one machine have it already, and the others measure their offset. */
#pragma once

#include "compress/merge.h"

#include <mpi.h>

/* Collective. The job runs from the start of its first process until the last rank gets here. */
struct job_clock clocks_agree(MPI_Comm comm);
