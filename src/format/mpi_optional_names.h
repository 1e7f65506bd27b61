/* Includes mpi.h, and defines a substitute for each name in the lists of constants.h that an MPI may lack. A substitute
 * comes earlier in its list, so the tracer never reports the missing name, and replay passes something of the same
 * size. */
#pragma once

#include "config.h"
#include "format/mpi_hidden_symbols.h"

#ifdef HAVE_CONST_PARTITIONS
typedef const int listed_partition;
#else
typedef int listed_partition;
#endif

#ifndef MPI_SESSION_NULL
#define MPI_Session int
#define MPI_SESSION_NULL 0
#endif
/* Open MPI has these two in an enumeration. */
#if !defined(MPI_COMM_TYPE_HW_GUIDED) && !(defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
#define MPI_COMM_TYPE_HW_GUIDED MPI_COMM_TYPE_SHARED
#define MPI_COMM_TYPE_HW_UNGUIDED MPI_COMM_TYPE_SHARED
#endif
/* Open MPI defines the names that it has removed as compile errors. */
#if !defined(MPI_LB) || (defined(OMPI_OMIT_MPI1_COMPAT_DECLS) && OMPI_OMIT_MPI1_COMPAT_DECLS)
#undef MPI_LB
#undef MPI_UB
#ifdef HAVE_OMPI_BOUNDS
#define MPI_LB OMPI_PREDEFINED_GLOBAL(MPI_Datatype, ompi_mpi_lb)
#define MPI_UB OMPI_PREDEFINED_GLOBAL(MPI_Datatype, ompi_mpi_ub)
#else
#define MPI_LB MPI_DATATYPE_NULL
#define MPI_UB MPI_DATATYPE_NULL
#endif
#endif
#ifndef MPIX_C_FLOAT16
#define MPIX_C_FLOAT16 MPI_INT16_T
#endif
#ifndef MPI_ERR_SESSION
#define MPI_ERR_SESSION MPI_ERR_OTHER
#endif
#ifndef MPI_ERR_PROC_ABORTED
#define MPI_ERR_PROC_ABORTED MPI_ERR_OTHER
#endif
#ifndef MPI_ERR_VALUE_TOO_LARGE
#define MPI_ERR_VALUE_TOO_LARGE MPI_ERR_OTHER
#endif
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
#ifndef MPI_LOGICAL1
#define MPI_LOGICAL1 MPI_INT8_T
#endif
#ifndef MPI_LOGICAL2
#define MPI_LOGICAL2 MPI_INT16_T
#endif
#ifndef MPI_LOGICAL4
#define MPI_LOGICAL4 MPI_INT32_T
#endif
#ifndef MPI_LOGICAL8
#define MPI_LOGICAL8 MPI_INT64_T
#endif
#ifndef MPI_2COMPLEX
#define MPI_2COMPLEX MPI_2DOUBLE_PRECISION
#endif
#ifndef MPI_2DOUBLE_COMPLEX
#define MPI_2DOUBLE_COMPLEX MPI_C_LONG_DOUBLE_COMPLEX
#endif
