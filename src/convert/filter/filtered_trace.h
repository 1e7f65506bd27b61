/* Writes the calls that pass an analysis's filter as a new trace, for `rondo filter`. */
#pragma once

#include "model/events/analysis_context.h"

struct filter_options {
    bool anonymizes;
    bool visits_each_call; /* even where loops could be taken whole */
};

struct filtered_size {
    uint64_t calls, bytes;
    bool has_visited_each_call;
};

struct filtered_size filtered_trace_write(struct analysis *analysis, struct filter_options options, const char *path);
