/* The MPIs that Rondo was built for, and which of them a command uses. */
#pragma once

#include "base/mpi_family.h"
#include "rondo/trace.h"

struct mpi_build {
    const char *name; /* such as "openmpi-4.1.4" */
    enum mpi_family family;
    const char *compiler, *launcher; /* as configure found them */
    const char *functions;           /* with a space before and after each */
};

/* The first is the default. */
extern const struct mpi_build MPI_BUILDS[];
extern const size_t MPI_BUILD_COUNT;

/* Returns the MPI that RONDO_MPI names, or else the one that best suits the launcher of this process and the mpicc in
 * PATH. Fails only if RONDO_MPI names none. */
const struct mpi_build *choose_mpi_to_run(rondo_error *error);
/* The same, but in a shell or a build that a launcher has started it returns the MPI of the compiler wrappers. */
const struct mpi_build *choose_mpi_to_describe(rondo_error *error);
/* Lets a program that was built for Open MPI 4 find the library of the Open MPI 5 that launched it. */
void use_library_of_launcher(const struct mpi_build *mpi);
bool mpi_has_function(const struct mpi_build *mpi, const char *name);
