/* MPICH's Fortran bindings get and set attributes through MPII_ functions, which also take the value's type. This
 * records such a call through the stub of the MPI function that the program named, which then calls the MPII_ one. */
#pragma once

#include "wrap/interpose/mpi/entry_points.h"

/* X(name without MPI_ or MPII_, number of parameters with the type) */
#define ATTRIBUTE_CALLS(X) \
    X(Comm_get_attr, 5)    \
    X(Comm_set_attr, 4) X(Type_get_attr, 5) X(Type_set_attr, 4) X(Win_get_attr, 5) X(Win_set_attr, 4)

/* One MPII_ function. Threads that look it up at the same time store the same values. */
struct attribute_call {
    const char *own_name, *name;
    void *_Atomic function;
    _Atomic enum entry_point point, old_point;
};

int attribute_enter(struct attribute_call *call, const void *caller, const word *words);

#define ATTRIBUTE_ENTRY_POINT(function, suffix, count)                                                  \
    int function(PARAMETERS(count))                                                                     \
    {                                                                                                   \
        static struct attribute_call call = {.own_name = "MPII_" #suffix, .name = "MPI_" #suffix};      \
        return attribute_enter(&call, __builtin_return_address(0), (const word[]){ARGUMENTS(count) 0}); \
    }

/* Inserts a function between each attribute stub and its real call, which can divert that call to the MPII_ one. */
void attributes_bind(void);
