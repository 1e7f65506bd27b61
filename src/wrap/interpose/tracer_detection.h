/* Finds copies of the tracer, in this process and in a program that it is about to run. Nothing here allocates. */
#pragma once

#include <stdbool.h>

/* Returns whether another copy records this process, as when a relinked program is also preloaded. */
bool tracer_is_duplicate(void);
/* Returns the path that this copy was preloaded from, or NULL if it is linked into the program. */
const char *tracer_preload_path(void);
/* Returns whether the program at `path` will have a tracer in it when it is run with this environment. */
bool tracer_follows_exec(const char *path, char *const environment[]);
