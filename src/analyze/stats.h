/* Totals for each function. They come from the compressed form, except that a filter on files must walk the calls. */
#ifndef RONDO_ANALYZE_STATS_H
#define RONDO_ANALYZE_STATS_H

#include "analyze/filter.h"

struct function_stats {
    const rondo_function *function;
    uint64_t count, bytes;
    double seconds;
};

struct stats {
    size_t count;
    struct function_stats *rows; /* the functions that ran, those that took longest first; the caller frees it */
};

bool stats_collect(const rondo_trace *trace, struct filter *filter, struct stats *stats, rondo_error *error);

#endif
