/* Checks a stream's image that came from a file. The export trusts its image, so this follows every reference that the
 * export will follow, and checks every number that it will use as an index or a count. */
#pragma once

#include "base/arena.h"

#define JOURNAL_DAMAGED "it is damaged"

/* The image must be rolled back, and its state must lie within it. Returns what is wrong, or NULL. */
const char *journal_validate(const struct arena *image);
