#!/bin/sh
# identify-mpi COMPILER [FLAG...]: prints three words about the MPI whose mpi.h a C compiler finds.
#
#   family    its binary interface: mpich, openmpi, abi (the standard one of MPI 5) or other
#   version   orders the MPIs of a family. For a relative of MPICH it is that of the MPICH that it is based on
#   name      such as mpich-4.0.2 or intelmpi-2021.13.0
source=$(mktemp --suffix=.c) || exit
trap 'rm -f "$source"' EXIT
cat >"$source" <<'END'
#include <mpi.h>
#if defined MPI_ABI_VERSION && MPI_ABI_VERSION > 0
rondo_identity abi, MPI_ABI_VERSION . MPI_ABI_SUBVERSION, abi-MPI_ABI_VERSION . MPI_ABI_SUBVERSION;
#elif defined OPEN_MPI
#define RELEASE OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION
rondo_identity openmpi, RELEASE, openmpi-RELEASE;
#elif defined I_MPI_VERSION
rondo_identity mpich, MPICH_VERSION, intelmpi-I_MPI_VERSION;
#elif defined CRAY_MPICH_VERSION
rondo_identity mpich, MPICH_VERSION, cray-mpich-CRAY_MPICH_VERSION;
#elif defined MVAPICH2_VERSION
rondo_identity mpich, MPICH_VERSION, mvapich-MVAPICH2_VERSION;
#elif defined MVAPICH_VERSION
rondo_identity mpich, MPICH_VERSION, mvapich-MVAPICH_VERSION;
#elif defined MPICH
rondo_identity mpich, MPICH_VERSION, mpich-MPICH_VERSION;
#else
rondo_identity other, MPI_VERSION . MPI_SUBVERSION, mpi-MPI_VERSION . MPI_SUBVERSION;
#endif
END
"$@" -E "$source" | grep -v '^#' | tr -cd 'A-Za-z0-9_.,;-' | sed -n 's/.*rondo_identity\([^;]*\);.*/\1\n/p' |
    tr , ' ' | grep .
