/* Copies a journal as it was at one instant, though its thread may still be running. */
#pragma once

#include "base/blob.h"

/* Returns 0 or an errno. The caller must free the copy in either case. */
int journal_snapshot_take(const char *path, struct blob *copy);
