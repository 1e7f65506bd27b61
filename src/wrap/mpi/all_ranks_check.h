/* Finds out whether every rank has the tracer, before it makes a collective call that would wait for ever. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Collective among the traced ranks, which all get the same answer. It says why if that is no. */
bool all_ranks_are_traced(MPI_Comm world);
