/* Copies a journal as it was at one instant, though its thread may still be running. */
#ifndef RONDO_RECOVER_SNAPSHOT_H
#define RONDO_RECOVER_SNAPSHOT_H

#include "compress/bundle.h"

/* Returns what went wrong, or NULL. The copy is the caller's to free in either case. */
const char *snapshot_take(const char *path, struct bundle *copy);

#endif
