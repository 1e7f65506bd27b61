/* What Open MPI's library has but its mpi.h hides: MPI_LB and MPI_UB, which Fortran programs still use. */
#pragma once

#include <mpi.h>

#ifdef OPEN_MPI
extern struct ompi_predefined_datatype_t ompi_mpi_lb, ompi_mpi_ub;
#endif
