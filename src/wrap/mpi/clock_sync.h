/* Puts all ranks on one clock. Ranks on the same machine share one already, and the others measure their offset. */
#pragma once

#include "compress/merge.h"

#include <mpi.h>

/* This is collective. If it has been called, clocks_agree() also corrects the drift of the clocks since then. */
void clocks_compare_early(MPI_Comm comm);
/* This is collective. The job's time runs from the start of its first process until the last rank calls this. */
struct job_clock clocks_agree(MPI_Comm comm);
