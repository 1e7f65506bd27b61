/* What the generator knows of MPI's entries beyond the table. */
#pragma once

#include "gen/call_table.h"

/* Removes the layers that configure turned off, and the MPI functions that the file at `path` does not list. That has a
 * name on each line; NULL keeps them all. */
void drop_absent_functions(struct table *table, const char *path);
/* Whether a call can be quick enough, and made often enough, for its stub to be worth three kilobytes. */
bool is_frequent(const struct entry *entry);
