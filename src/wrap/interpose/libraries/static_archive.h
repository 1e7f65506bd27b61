/* The library that a program has taken from an archive. Everything is weak, and static-libraries has the linker take
 * the members that define it. */
#pragma once

#include "wrap/interpose/libraries/entry_point.h"

#ifdef PART_hdf5
#define ARCHIVED_QUERIES(X) HDF5_QUERIES(X) HDF5_OPTIONAL_QUERIES(X)
#else
#define ARCHIVED_QUERIES(X) PNETCDF_QUERIES(X) PNETCDF_OPTIONAL_QUERIES(X)
#endif

#define AS_WEAK_FUNCTION(result, name, ...) __attribute__((weak)) result name(__VA_ARGS__);
#define AS_INITIALIZER(result, name, ...) .name = (name),

ARCHIVED_QUERIES(AS_WEAK_FUNCTION)
__attribute__((used)) static const struct library ARCHIVED = {ARCHIVED_QUERIES(AS_INITIALIZER)};
