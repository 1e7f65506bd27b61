/* An MPI job's trace: agreed on when MPI starts, and merged and written before it ends. Both steps are collective.
 * Every rank takes part in every message, whatever has failed on it, so that no other rank is left waiting. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* `comm` is the tracer's own, with all ranks. */
void job_begin(MPI_Comm comm, bool was_spawned, bool has_threads);
/* Frees the communicator. */
void job_end(bool has_threads);
