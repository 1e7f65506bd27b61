/* Copies a journal as it was at one instant, though its thread may still be running. */
#pragma once

#include "base/blob.h"

/* Returns an errno. The copy is the caller's to free in either case. */
int snapshot_take(const char *path, struct blob *copy);
