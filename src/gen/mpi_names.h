/* mpi.h, with a stand-in for each optional name in the lists of format/constants.h. Each stand-in comes earlier in its
 * list, so the tracer never reports the optional name, and replay passes something of the same size. */
#ifndef RONDO_GEN_MPI_NAMES_H
#define RONDO_GEN_MPI_NAMES_H

#include <mpi.h>

#ifndef MPI_ERRORS_ABORT
#define MPI_ERRORS_ABORT MPI_ERRORS_ARE_FATAL
#endif
#ifndef MPI_INTEGER1
#define MPI_INTEGER1 MPI_INT8_T
#endif
#ifndef MPI_INTEGER2
#define MPI_INTEGER2 MPI_INT16_T
#endif
#ifndef MPI_INTEGER4
#define MPI_INTEGER4 MPI_INT32_T
#endif
#ifndef MPI_INTEGER8
#define MPI_INTEGER8 MPI_INT64_T
#endif
#ifndef MPI_REAL4
#define MPI_REAL4 MPI_FLOAT
#endif
#ifndef MPI_REAL8
#define MPI_REAL8 MPI_DOUBLE
#endif
#ifndef MPI_REAL16
#define MPI_REAL16 MPI_LONG_DOUBLE
#endif
#ifndef MPI_COMPLEX8
#define MPI_COMPLEX8 MPI_C_FLOAT_COMPLEX
#endif
#ifndef MPI_COMPLEX16
#define MPI_COMPLEX16 MPI_C_DOUBLE_COMPLEX
#endif
#ifndef MPI_COMPLEX32
#define MPI_COMPLEX32 MPI_C_LONG_DOUBLE_COMPLEX
#endif

#endif
