/* All that the generated MPI stubs use. */
#ifndef RONDO_WRAP_MPI_KINDS_H
#define RONDO_WRAP_MPI_KINDS_H

#include "wrap/echo.h"
#include "wrap/mpi/capture_mpiio.h"
#include "wrap/mpi/hints.h"
#include "wrap/mpi/members.h"
#include "wrap/mpi/requests.h"
#include "wrap/mpi/session.h"

/* Programs still call what MPI has deprecated. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#endif
