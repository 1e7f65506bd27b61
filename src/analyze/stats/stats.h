/* Totals for each function, overall and in groups. They come from the compressed form, except that regions and exact
 * times take a walk through the calls. */
#pragma once

#include "model/events/analysis.h"

#include <jansson.h>

enum grouping { BY_NOTHING, BY_SITE, BY_FILE, BY_DATASET, BY_RANK, BY_NODE, BY_REGION, GROUPINGS };

extern const char *const GROUPING_NAMES[GROUPINGS];

struct function_stats {
    const rondo_function *function;
    uint64_t count, bytes;
    double seconds;
};

struct stats_group {
    const char *name;
    const rondo_source *source; /* by site */
    size_t count;
    struct function_stats *rows; /* the functions that ran, those that took longest first */
    double seconds;              /* of its outermost calls */
};

struct stats {
    enum grouping by;
    struct stats_group all;
    size_t group_count;
    struct stats_group *groups; /* ranks in order; else those that took longest first */
};

/* The name may be NULL. */
enum grouping grouping_named(struct analysis *analysis, const char *name);
/* In the analysis's lasting memory. */
struct stats stats_collect(struct analysis *analysis, enum grouping by);
json_t *stats_json(const struct analysis *analysis, const struct stats *stats);
