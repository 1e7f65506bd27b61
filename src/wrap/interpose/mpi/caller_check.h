/* Whether a call is the program's, where the name that it came by does not say. Fortran's bindings call PMPI_ names for
 * the program, and now and then ask MPI something for themselves. So does a tool that comes before Rondo. */
#pragma once

#include "wrap/interpose/loaded_modules.h"
#include "wrap/interpose/mpi/entry_points.h"

enum caller {
    CALLER_OTHER,
    CALLER_BINDING,        /* for the program */
    CALLER_BINDING_ITSELF, /* as MPI_Alltoallw's asks for the communicator's size */
    CALLER_TOOL,           /* a wrapper that the loader found before the door, handing on its call */
};

/* Quick for a call site that it has seen before. */
enum caller caller_of(enum door door, const void *address);
/* The functions that a binding or a tool calls in order to understand another call's arguments. */
bool caller_may_ask(enum door door);
bool is_fortran_binding(const loaded_module *module);
