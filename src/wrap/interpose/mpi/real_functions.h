/* The tracer's pointers to MPI: a line REAL(NAME) in mpi_real.def for each name that its objects use. */
#pragma once

#include "wrap/interpose/mpi/entry_points.h"

#define REAL(name) extern void *real_##name;
#include "mpi_real.def"
#undef REAL

/* Lets the tools that come after Rondo see the calls: fills doors_next where one of them wraps a function. */
void real_chain_tools(void);
