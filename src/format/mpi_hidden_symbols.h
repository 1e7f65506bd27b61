/* Declares MPI_LB and MPI_UB, which Fortran programs still use. Open MPI has them, but its mpi.h hides them. */
#pragma once

#include <mpi.h>

#ifdef OPEN_MPI
extern struct ompi_predefined_datatype_t ompi_mpi_lb, ompi_mpi_ub;
#endif

/* The tracer has a stub for each function, including those that mpi.h marks as deprecated. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
