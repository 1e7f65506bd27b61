/* Puts the finished trace in place. */
#ifndef RONDO_WRAP_OUTPUT_H
#define RONDO_WRAP_OUTPUT_H

#include "compress/merge.h"

/* Writes beside `path` and renames, so an earlier trace is never half overwritten. Returns an errno. */
int output_write(const char *path, struct bundle file, uint64_t unique);

#endif
