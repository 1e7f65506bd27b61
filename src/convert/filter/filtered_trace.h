/* Writes the calls that an analysis's filter admits as a trace of their own. */
#pragma once

#include "model/events/analysis.h"

struct excerpt_size {
    uint64_t calls, bytes;
};

struct excerpt_size excerpt_write(struct analysis *analysis, bool anonymizes, const char *path);
