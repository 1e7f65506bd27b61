/* Checks that every rank has the tracer. Otherwise the tracer's own collective calls would wait for ever. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* This is collective among the traced ranks, which all get the same answer. It prints a warning if that is false. */
bool all_ranks_are_traced(MPI_Comm world);
/* A barrier that leaves the processor to others while it waits. Unless `is_patient`, it gives up after ten seconds. */
bool all_ranks_arrive(MPI_Comm world, bool is_patient);
