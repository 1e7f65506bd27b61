/* Reads and changes environments without getenv() and setenv(). Those may allocate, and shells define their own. */
#pragma once

#include "base/environment_get.h"
#include "base/launcher.h"

#include <stdbool.h>
#include <stddef.h>

/* In all these functions, `environment` may be NULL. */
size_t environment_size(char *const environment[]);
/* Replaces or adds an entry in a list with room for one more, and terminates the list. Returns the new count. */
size_t environment_put(char **entries, size_t count, char *entry);
/* Puts an entry in this process's own environment. The entry must never be freed. */
void environment_publish(char *entry);
/* Returns the first value that is not empty among these variables, or "". The list ends with NULL. */
const char *environment_first(const char *const *names);
/* Describes the launch that this process was part of when it first asked. */
const struct launch_info *environment_launch(void);
/* Returns the rank that a launcher gave this process or an ancestor, or -1. */
long environment_launched_rank(void);
/* Returns whether the launcher is known to have started other tasks beside that one. */
bool environment_has_other_tasks(void);
