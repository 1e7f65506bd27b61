/* Where copies of the tracer are: in this process, and in a program that it is about to run. Nothing here allocates. */
#pragma once

#include <stdbool.h>

/* Whether another copy records this process, as when a relinked program is also preloaded. */
bool presence_yields(void);
/* The path that this copy was preloaded from, or NULL if it is linked into the program. */
const char *presence_preload_path(void);
/* Whether the program at `path`, run with this environment, will have a tracer in it. */
bool presence_follows_exec(const char *path, char *const environment[]);
