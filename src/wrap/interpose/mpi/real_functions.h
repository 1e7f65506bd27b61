/* The tracer's pointers into MPI. The generated mpi_real.def has a line REAL(NAME) for each name in use. */
#pragma once

#include "wrap/interpose/mpi/entry_points.h"

#define REAL(name) extern void *real_##name;
#include "mpi_real.def"
#undef REAL

/* Lets profiling tools that come after Rondo see the calls, by pointing entry_points_next at their wrappers. */
void real_chain_tools(void);
