/* Watches dlsym(), and notes in the trace if a program bypasses the stubs by looking up MPI's functions. */
#pragma once

#include <stdbool.h>

/* Returns whether the process has loaded an MPI, so that its lookups are worth watching. */
bool dlsym_hook_find_mpi(void);
/* Returns the replacement for the function with this name, or NULL. */
void *dlsym_hook_stub_named(const char *name);
