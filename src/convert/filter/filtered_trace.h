/* Writes the calls that pass an analysis's filter as a new trace, for `rondo filter`. */
#pragma once

#include "model/events/analysis_context.h"

struct filtered_size {
    uint64_t calls, bytes;
};

struct filtered_size filtered_trace_write(struct analysis *analysis, bool anonymizes, const char *path);
