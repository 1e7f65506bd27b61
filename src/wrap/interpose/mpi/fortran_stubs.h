/* Records the Fortran calls that a binding may serve without MPI's C function, and so without an entry point. They are
 * mostly those that take a callback or an attribute, which MPI must know to be Fortran's.
 *
 * The program's call goes to a stub with Fortran's arguments. That enters the C function's stub with C's arguments,
 * and diverts its real call to the binding. If the binding calls the C function after all, that is not recorded again.
 */
#pragma once

#include "wrap/interpose/loaded_modules.h"

/* Returns the stub for a module's import, such as mpi_comm_get_attr_f08_, or NULL if it needs none. */
void *fortran_stub_named(const loaded_module *module, const char *name);
