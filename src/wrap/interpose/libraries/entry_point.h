/* What a door tells the body of a library function's stub. The doors are linked apart from the tracer, in one of three
 * ways, because none may define a library's name where a linker could take it for the library:
 *
 *  - preloaded, they have the functions' names;
 *  - in a dynamic link they have none, and relinked.c points the program's imports at them;
 *  - for an archive, --wrap leads to them, but only for the functions that the archive defines. */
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

struct door {
    unsigned function; /* an enum function_id */
    const void *caller;
    void *real;                    /* NULL if there is none: the call then fails */
    const struct library *library; /* NULL if the call is only passed on */
};
