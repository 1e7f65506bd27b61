/* Notices a program that takes MPI's functions straight from its library with dlsym(), and so passes the stubs by. */
#pragma once

#include <stdbool.h>

/* Whether the process has an MPI, so that its lookups are worth watching. */
bool lookups_find_mpi(void);
/* What stands in for a function, or NULL. */
void *lookups_stub_named(const char *name);
