/* The stubs that were compiled against one MPI's mpi.h. A relinked program has one set, and the preloadable library one
 * for each MPI that Rondo was built for. */
#pragma once

#include "base/mpi_family.h"
#include "wrap/interpose/mpi/entry_points.h"

struct stub_set {
    enum mpi_family family;
    /* Returns NULL if that MPI lacks the function. */
    void *(*stub)(enum entry_point point);
    /* Replaces each of the stubs' pointers into MPI by what `find` returns for its name and its present value. */
    void (*bind)(void *(*find)(const char *name, void *present, void *context), void *context);
};

/* Tells the family of a shared MPI library. */
enum mpi_family family_of_library(struct symbol_table mpi);
/* Sends the entry points to these stubs, and the stubs' real calls to any profiling tools that come after Rondo. */
void stubs_install(const struct stub_set *set);
