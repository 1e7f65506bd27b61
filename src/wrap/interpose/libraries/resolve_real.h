/* Finds the function that a caller would have reached without the tracer. That depends on the caller: one process may
 * hold several HDF5s, told apart by symbol versions or opened with RTLD_LOCAL, whose ids mean nothing to each other. */
#pragma once

#include "wrap/interpose/libraries/entry_point.h"
#include "wrap/interpose/loaded_modules.h"

/* Fills in the door and returns it. */
const struct door *door_bind(struct door *door, unsigned function, const void *caller, const char *name);

/* Whether the name begins as HDF5's or PnetCDF's do. */
bool is_library_name(const char *name);
/* The module of the library that serves the caller's calls of a function. */
loaded_module library_module_of(const loaded_module *caller, const char *name);

/* The generated doors, sorted by name. */
struct named_door {
    const char *name;
    void *address;
};

extern const struct named_door DOORS[];
extern const size_t DOOR_COUNT;
