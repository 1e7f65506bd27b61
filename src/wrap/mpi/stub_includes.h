/* Includes everything that the generated MPI stubs use. */
#pragma once

#include "wrap/core/repeat_path.h"
#include "wrap/mpi/capture_mpiio.h"
#include "wrap/mpi/comm_members.h"
#include "wrap/mpi/file_hints.h"
#include "wrap/mpi/init_finalize.h"
#include "wrap/mpi/requests.h"

/* Programs still call what MPI has deprecated. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
