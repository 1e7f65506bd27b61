# shellcheck shell=bash
# What the tests need to know about the MPI of $MPICC, and the settings with which any MPI runs their jobs. lib.sh
# sources this file.

# All jobs run on one node. MPI starts much sooner if it does not look for network cards.
export HWLOC_COMPONENTS=-linuxio UCX_TLS=self,sm OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=^ucx
# Open MPI must be told to allow root and more ranks than cores. It also binds ranks, so that two jobs share one core,
# and waits for a second between the signals that end a failed job. Version 5 reads the names that start with PRTE.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1 \
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
    OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none \
    OMPI_MCA_odls_base_sigkill_timeout=0
# Its launcher must not add to what a job prints when a rank fails.
export OMPI_MCA_orte_execute_quiet=1
# Debian's mpifort.openmpi links whichever libmpi is the system's default, and that may be MPICH's.
[[ $MPIFORT != *.openmpi ]] || { OMPI_LDFLAGS=-L$($MPICC --showme:libdirs) && export OMPI_LDFLAGS; }

# mpi_defines MACRO: mpi.h defines it.
mpi_defines() {
    [[ $($MPICC -E -dM -x c - <<<'#include <mpi.h>') == *"#define $1 "* ]]
}

# mpi_has FUNCTION: mpi.h declares it.
mpi_has() {
    [[ $($MPICC -E -x c - <<<'#include <mpi.h>') =~ [^A-Za-z]P$1\ *\( ]]
}

is_open_mpi() {
    mpi_defines OPEN_MPI
}

# use_romio: makes Open MPI use the MPI-IO of MPICH for the rest of the case, in place of its own OMPIO.
use_romio() {
    export OMPI_MCA_io=^ompio
}

# parallel_hdf5: prints the flags for the HDF5 that Debian built for this kind of MPI. They leave out those of
# Debian's MPI, so that they also suit a later release.
parallel_hdf5() {
    pkg-config --cflags --libs "hdf5-$(if is_open_mpi; then echo openmpi; else echo mpich; fi)" |
        grep -o '[^ ]*hdf5[^ ]*' | xargs
}
