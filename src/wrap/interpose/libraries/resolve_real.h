/* Finds the HDF5 or PnetCDF function that a caller would have reached without the tracer. That depends on the caller: a
 * process may hold several HDF5s, with other symbol versions or opened with RTLD_LOCAL, whose ids cannot be mixed. */
#pragma once

#include "wrap/interpose/libraries/entry_point.h"
#include "wrap/interpose/loaded_modules.h"

/* Fills in the target and returns it. */
const struct library_target *library_resolve(struct library_target *target, unsigned function, const void *caller,
                                             const char *name);

/* Returns whether the name has the prefix of HDF5's or PnetCDF's functions. */
bool is_library_name(const char *name);
/* Returns the copy of the library that serves this caller's calls of a function. */
loaded_module library_module_of(const loaded_module *caller, const char *name);

/* The generated entry points, sorted by name. */
struct library_entry_point {
    const char *name;
    void *address;
};

extern const struct library_entry_point LIBRARY_ENTRY_POINTS[];
extern const size_t LIBRARY_ENTRY_POINT_COUNT;
