/* Makes an MPI job's trace. The ranks agree on its path when MPI starts, and merge and write it before MPI ends. Both
 * steps are collective. Every rank takes part in every message, whatever has failed on it, so that none is left
 * waiting. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* `comm` is the tracer's own communicator, with all ranks. job_end() frees it. */
void job_begin(MPI_Comm comm, bool was_spawned, bool has_threads);
/* Frees that communicator, and takes another with the same ranks. This is collective too. */
void job_change_comm(MPI_Comm comm);
/* See all_ranks_arrive(). */
bool job_await_all_ranks(bool is_patient);
void job_end(bool has_threads);
