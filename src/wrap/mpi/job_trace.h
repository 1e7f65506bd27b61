/* Makes an MPI job's trace. The ranks agree on its path when MPI starts, and merge and write it before MPI ends. Both
 * steps are collective. Every rank takes part in every message, whatever has failed on it, so that none is left
 * waiting. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* `comm` is the tracer's own communicator, with all ranks. job_end() frees it. */
void job_begin(MPI_Comm comm, bool was_spawned, bool has_threads);
void job_end(bool has_threads);
