/* Decides whether an MPI call is the program's when its name does not tell. MPI's Fortran bindings call PMPI_ names for
 * the program, but also make some queries of their own. So does a profiling tool that was loaded before Rondo. */
#pragma once

#include "wrap/interpose/loaded_modules.h"
#include "wrap/interpose/mpi/entry_points.h"

enum caller {
    CALLER_OTHER,
    CALLER_BINDING,        /* a Fortran binding, on behalf of the program */
    CALLER_BINDING_ITSELF, /* a binding's own query, as when MPI_Alltoallw's asks for the communicator's size */
    CALLER_TOOL,           /* another tool's wrapper, passing on the program's call */
};

/* The answer is cached for each call site. */
enum caller caller_of(enum entry_point point, const void *address);
/* Returns whether a binding or a tool may call this function in order to interpret another call's arguments. */
bool caller_may_ask(enum entry_point point);
bool is_fortran_binding(const loaded_module *module);
