/* Reads and changes environments without getenv() and setenv(), which allocate, and which shells replace. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* An environment may be NULL. */
size_t environment_size(char *const environment[]);
/* Whether NAME=VALUE `entry` is for the same variable as `other`, which may be a bare name. */
bool environment_is_entry_of(const char *entry, const char *other);
/* NULL if unset. */
const char *environment_get(char *const environment[], const char *name);
/* Replaces or adds an entry in a list of `count` that has room for one more, and ends it. Returns the new count. */
size_t environment_put(char **entries, size_t count, char *entry);
/* Puts an entry that is never freed in this process's own environment. */
void environment_publish(char *entry);
/* The first of these variables that is not empty, or "". The list ends with NULL. */
const char *environment_first(const char *const *names);
/* The rank that an MPI launcher gave this process, or -1. */
long environment_launched_rank(void);
/* How many the launcher started, or 0 if it does not say. */
long environment_launched_ranks(void);
