/* What the generator knows of MPI's entries beyond the table. */
#pragma once

#include "gen/call_table.h"

/* Removes the MPI functions that the file, which has a name on each line, does not list. */
void drop_absent_functions(struct table *table, const char *path);
/* Whether a call can be quick enough, and made often enough, for its stub to be worth three kilobytes. */
bool is_frequent(const struct entry *entry);
