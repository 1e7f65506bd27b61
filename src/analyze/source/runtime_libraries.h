/* Tells runtime libraries and system headers from the user's own code, so that a call site names the user's line. */
#pragma once

#include <stdbool.h>

/* Whether a module is a language's runtime or interpreter, or an MPI or I/O library. Its directory does not say: a
 * distribution puts an application's own libraries in /usr/lib, and Spack or conda put runtimes anywhere. */
bool is_runtime_module(const char *path);
/* Whether a source file is a header of the system or of a compiler. */
bool is_system_source(const char *path);
