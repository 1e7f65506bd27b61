/* Includes mpi.h, and defines a substitute for each name in the lists of constants.h that an MPI may lack. A substitute
 * comes earlier in its list, so the tracer never reports the missing name, and replay passes something of the same
 * size. */
#pragma once

#include "config.h"
#include "format/mpi_hidden_symbols.h"

/* The standard ABI has many constants in enumerations, so only the version shows that they exist. */
#define MPI_IS_BEFORE(version, subversion) (MPI_VERSION * 10 + MPI_SUBVERSION < (version)*10 + (subversion))

#ifdef HAVE_CONST_PARTITIONS
typedef const int listed_partition;
#else
typedef int listed_partition;
#endif

#ifndef MPI_SESSION_NULL
#define MPI_Session int
#define MPI_SESSION_NULL 0
typedef void MPI_Session_errhandler_function(MPI_Session *, int *, ...);
#endif
/* This is MPICH's value, which a newer MPICH may be given under a tracer that was built for an older one. */
#ifdef MPI_BUFFER_AUTOMATIC
#define HAS_AUTOMATIC_BUFFERS 1
#else
#define HAS_AUTOMATIC_BUFFERS 0
#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#endif
/* Open MPI has these two in an enumeration. */
#if MPI_IS_BEFORE(4, 0) && !defined(MPI_COMM_TYPE_HW_GUIDED) && \
    !(defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
#define MPI_COMM_TYPE_HW_GUIDED MPI_COMM_TYPE_SHARED
#define MPI_COMM_TYPE_HW_UNGUIDED MPI_COMM_TYPE_SHARED
#endif
#if MPI_IS_BEFORE(4, 1)
#define MPI_COMM_TYPE_RESOURCE_GUIDED MPI_COMM_TYPE_HW_GUIDED
#define MPI_COMBINER_VALUE_INDEX MPI_COMBINER_NAMED
#endif
/* Open MPI defines the names that it has removed as compile errors. */
#if !defined(MPI_LB) || defined(OPEN_MPI)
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
#if MPI_IS_BEFORE(4, 0) && !defined(MPI_ERR_SESSION)
#define MPI_ERR_SESSION MPI_ERR_OTHER
#endif
#if MPI_IS_BEFORE(4, 0) && !defined(MPI_ERR_PROC_ABORTED)
#define MPI_ERR_PROC_ABORTED MPI_ERR_OTHER
#endif
#if MPI_IS_BEFORE(4, 0) && !defined(MPI_ERR_VALUE_TOO_LARGE)
#define MPI_ERR_VALUE_TOO_LARGE MPI_ERR_OTHER
#endif
#if MPI_IS_BEFORE(4, 1) && !defined(MPI_ERR_ERRHANDLER)
#define MPI_ERR_ERRHANDLER MPI_ERR_OTHER
#endif
#if MPI_IS_BEFORE(5, 0) && !defined(MPI_ERR_ABI)
#define MPI_ERR_ABI MPI_ERR_OTHER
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
#ifndef MPI_INTEGER16
#define MPI_INTEGER16 MPI_LONG_DOUBLE
#endif
#ifndef MPI_LOGICAL16
#define MPI_LOGICAL16 MPI_LONG_DOUBLE
#endif
#ifndef MPI_REAL2
#define MPI_REAL2 MPI_INT16_T
#endif
#ifndef MPI_COMPLEX4
#define MPI_COMPLEX4 MPI_FLOAT
#endif
#ifndef MPIX_BFLOAT16
#define MPIX_BFLOAT16 MPI_INT16_T
#endif
/* MPICH defines these as MPI_DATATYPE_NULL if it lacks them. */
#ifdef MPICH_NUMVERSION
/* NOLINTBEGIN(bugprone-branch-clone): they may be substitutes already */
enum {
    INTEGER16_OR_SUBSTITUTE = MPI_INTEGER16 != MPI_DATATYPE_NULL ? MPI_INTEGER16 : MPI_LONG_DOUBLE,
    REAL2_OR_SUBSTITUTE = MPI_REAL2 != MPI_DATATYPE_NULL ? MPI_REAL2 : MPI_INT16_T,
    COMPLEX4_OR_SUBSTITUTE = MPI_COMPLEX4 != MPI_DATATYPE_NULL ? MPI_COMPLEX4 : MPI_FLOAT,
};
/* NOLINTEND(bugprone-branch-clone) */
#undef MPI_INTEGER16
#undef MPI_REAL2
#undef MPI_COMPLEX4
#define MPI_INTEGER16 INTEGER16_OR_SUBSTITUTE
#define MPI_REAL2 REAL2_OR_SUBSTITUTE
#define MPI_COMPLEX4 COMPLEX4_OR_SUBSTITUTE
#endif
