/* Notes in the trace the calls to MPI functions that have no stub: extensions, and those of an MPI that is newer than
 * any that Rondo was built for. Importing one is not enough, since language bindings import all that there are. */
#pragma once

#include "wrap/interpose/loaded_modules.h"

/* Notes a call, unless MPI itself made it. Returns whether it did. */
bool unrecorded_mpi_note(const char *name, const void *caller);
/* If the module's calls to this function would go unrecorded, returns one that notes them and passes them on. */
void *unrecorded_mpi_stub_named(const loaded_module *module, const char *name);
