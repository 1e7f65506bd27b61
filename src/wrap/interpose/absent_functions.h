/* The preloadable library exports the names of MPI, HDF5 and PnetCDF, and of functions that only a newer C library has.
 * A program that asks whether such a function exists, by dlsym() or a weak reference, must get the answer that it gets
 * without Rondo. */
#pragma once

#include "wrap/interpose/loaded_modules.h"

/* Returns the preloadable library's function of this name, if it stands in for another library's. Otherwise NULL. */
void *stand_in_named(const char *name);
/* Returns whether the process has no function of this name but that stand-in. */
bool function_is_absent(const char *name);
/* Sets the module's weak references to such functions back to NULL. */
void absent_functions_hide(const loaded_module *module);
