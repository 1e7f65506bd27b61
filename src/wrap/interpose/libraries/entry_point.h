/* An entry point is the small function that a program reaches when it calls HDF5 or PnetCDF. It passes its arguments
 * and a `struct library_target` to the stub. No entry point may define a library's name where a linker could mistake it
 * for the library, so they are linked apart from the tracer, in one of three ways:
 *
 *  - In the preloaded library, they have the functions' own names.
 *  - In a dynamic link they have other names, and relinked.c points the program's imports at them.
 *  - With a static archive, --wrap leads to them, but only for the functions that the archive defines. */
#pragma once

#include "wrap/core/library_abi.h"

#define AS_QUERY_MEMBER(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */

/* One copy of HDF5 or PnetCDF; a process may have several. Its address identifies it. */
struct library {
    HDF5_QUERIES(AS_QUERY_MEMBER)
    HDF5_OPTIONAL_QUERIES(AS_QUERY_MEMBER)
    PNETCDF_QUERIES(AS_QUERY_MEMBER)
    PNETCDF_OPTIONAL_QUERIES(AS_QUERY_MEMBER)
};

struct library_target {
    unsigned function; /* an enum function_id */
    const void *caller;
    void *real;                    /* the real function; if it is NULL, the call fails */
    const struct library *library; /* NULL if the call is passed on without being recorded */
};
