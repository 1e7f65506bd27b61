#include "analyze/source/runtime_libraries.h"

#include "base/bytes.h"
#include "model/python_modules.h"

#include <fnmatch.h>
#include <stdio.h>

/* The patterns match whole names, so that a user's libmpi_tools.so does not count as a runtime. */
static const char *const RUNTIMES[] = {
    /* C, C++ and Fortran */
    "ld?(64|-linux*|-musl*)",
    "lib@(c|m|dl|rt|pthread|util|nss_*|gcc_s|stdc++|c++|c++abi|[altu]san|ubsan|clang_rt.*|rondo-*)",
    "lib@(gfortran|quadmath|flang|flangrti|flang_rt.*|FortranRuntime|ifcore?(mt)|ifport|intlc|irc|nvf|nvc|pgf90*|pgc)",
    "lib@(f|fi|u|craymath|xlf90?(_r))",
    /* Threads */
    "lib@(gomp|omp|iomp5|nvomp|craymp|tbb)",
    /* MPI, with its bindings and transports */
    "libmpi?(ch)?(cxx|fort|f77|f90|_cxx|_mpifh|_usempi*|_abi|_ibm*|_mt)?(_@(gnu|intel|cray|nvidia|aocc|amd)*)",
    "lib@(open-@(pal|rte)|ompitrace|mca_common_*|pmi?(x|2)|uc[cmpst]|fabric|boost_mpi)",
    "mca_*_*",
    /* Parallel I/O and formats of scientific data */
    "libhdf5?(_@(serial|openmpi|mpich|parallel)*)?(_hl|hl)?(_cpp|_fortran)",
    "lib@(pnetcdf|netcdf?(f|_c++?(4))?(_mpi|_pnetcdf)|df?(alt)|mfhdf?(alt)|adios2_*|pio[cf]|cgns|silo?(h5)|cfitsio)",
    /* Other I/O */
    "lib@(aio|uring|z|bz2|lzma|zstd|lz4|archive|sqlite3|png*([0-9])|jpeg|tiff|xml2|boost_@(filesystem|iostreams))",
};

bool is_runtime_module(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++) {
        /* A version may follow the name, and in a Python wheel a hash does. */
        char pattern[256];
        snprintf(pattern, sizeof pattern, "%s?(-+([0-9a-f.-])).so?(.*)", RUNTIMES[i]);
        if (fnmatch(pattern, basename(path), FNM_EXTMATCH) == 0)
            return true;
    }
    return is_python_interpreter(path);
}

bool is_system_source(const char *path)
{
    return fnmatch("@(/usr/include|?(/usr)/lib?(64)|*/include/c++|*/bits)/*", path, FNM_EXTMATCH) == 0;
}
