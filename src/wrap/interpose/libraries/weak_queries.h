/* The query functions of an HDF5 or PnetCDF that is linked from a static archive. The references are weak, and
 * static-libraries.sh makes the linker take the archive members that define them. */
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
