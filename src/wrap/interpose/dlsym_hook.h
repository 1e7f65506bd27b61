/* Watches dlsym(), to note in the trace that a program takes MPI's functions straight from MPI and bypasses the
 * stubs. */
#pragma once

#include <stdbool.h>

/* Returns whether the process has loaded an MPI, so that its lookups are worth watching. */
bool lookups_find_mpi(void);
/* Returns the replacement for the function with this name, or NULL. */
void *lookups_stub_named(const char *name);
