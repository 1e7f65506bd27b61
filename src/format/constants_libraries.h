/* The lists of constants.h for HDF5 and PnetCDF. Only append. */
#ifndef RONDO_FORMAT_CONSTANTS_LIBRARIES_H
#define RONDO_FORMAT_CONSTANTS_LIBRARIES_H

/* clang-format off */
/* The kinds that use these lists. The schema, the tracer and replay make their converters from them. */
#define LIBRARY_NAMED_KINDS(X)
#define LIBRARY_FLAG_KINDS(X)
#define LIBRARY_HANDLE_KINDS(X)
/* clang-format on */

#endif
