/* Writes the calls that an analysis's filter admits as a trace of their own. */
#pragma once

#include "model/events/analysis.h"

struct filtered_size {
    uint64_t calls, bytes;
};

struct filtered_size filtered_trace_write(struct analysis *analysis, bool anonymizes, const char *path);
