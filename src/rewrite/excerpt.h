/* Writes the calls that an analysis's filter admits as a trace of their own. */
#ifndef RONDO_REWRITE_EXCERPT_H
#define RONDO_REWRITE_EXCERPT_H

#include "analyze/analysis.h"

struct excerpt_size {
    uint64_t calls, bytes;
};

struct excerpt_size excerpt_write(struct analysis *analysis, bool anonymizes, const char *path);

#endif
