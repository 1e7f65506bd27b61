/* Watches dlsym(), to note in the trace that a program takes MPI's functions straight from MPI and bypasses the
 * stubs. */
#pragma once

#include <stdbool.h>

/* Returns whether the process has loaded an MPI, so that its lookups are worth watching. */
bool dlsym_hook_find_mpi(void);
/* Returns the replacement for the function with this name, or NULL. */
void *dlsym_hook_stub_named(const char *name);
