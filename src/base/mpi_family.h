/* The binary interfaces of MPI libraries. A program that was compiled for one MPI runs with others of its family.
 * src/cli/identify-mpi.sh tells them apart by mpi.h, and src/wrap/interpose/mpi/stub_choice.c by the library. */
#pragma once

enum mpi_family {
    FAMILY_OTHER,
    FAMILY_MPICH, /* also Intel MPI, MVAPICH and Cray MPICH */
    FAMILY_OPENMPI,
    FAMILY_ABI, /* the standard ABI of MPI 5 */
};
