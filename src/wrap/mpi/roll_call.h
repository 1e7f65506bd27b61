/* Finds out whether every rank has the tracer, before it makes a collective call that would wait for ever. */
#ifndef RONDO_WRAP_MPI_ROLL_CALL_H
#define RONDO_WRAP_MPI_ROLL_CALL_H

#include <mpi.h>
#include <stdbool.h>

/* Collective among the traced ranks, which all get the same answer. It says why if that is no. */
bool all_ranks_are_traced(MPI_Comm world);

#endif
