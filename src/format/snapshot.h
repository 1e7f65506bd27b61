/* Copies a journal as it was at one instant, though its thread may still be running. */
#ifndef RONDO_FORMAT_SNAPSHOT_H
#define RONDO_FORMAT_SNAPSHOT_H

#include "compress/bundle.h"

/* Returns an errno. The copy is the caller's to free in either case. */
int snapshot_take(const char *path, struct bundle *copy);

#endif
