/* Computes `rondo stats`: the calls, bytes and time of each function, overall and in groups. The totals come from the
 * compressed form. Only grouping by region, or a trace with exact times, needs a walk through every call. */
#pragma once

#include "model/events/trace_set.h"

#include <jansson.h>

enum grouping {
    BY_NOTHING,
    BY_SITE,
    BY_FILE,
    BY_DATASET,
    BY_RANK,
    BY_NODE,
    BY_REGION,
    BY_PROGRAM,
    BY_TRACE,
    GROUPINGS
};

extern const char *const GROUPING_NAMES[GROUPINGS];

enum { MOST_GROUPINGS = 2 };

struct groupings {
    size_t count;
    enum grouping by[MOST_GROUPINGS]; /* none is BY_NOTHING */
};

struct function_stats {
    const rondo_function *function;
    uint64_t count, bytes;
    double seconds;
};

struct stats_group {
    const char *names[MOST_GROUPINGS]; /* one for each grouping */
    const rondo_source *source;        /* only when grouping by site */
    struct stats_rank {
        int64_t number;
        const char *trace, *program; /* if there are several traces, and for a process tree; else NULL */
    } rank;                          /* only when grouping by rank */
    size_t count;
    struct function_stats *rows; /* the functions that ran, longest time first */
    double seconds;              /* of its outermost calls */
};

struct stats {
    struct groupings groupings;
    bool is_timed, is_estimate;
    struct stats_group all;
    size_t group_count;
    struct stats_group *groups; /* in order of rank if that is the first grouping, and then the longest time first */
};

/* Parses the value of --by, such as "rank,site". It may be NULL. Fails if it is unknown. */
struct groupings groupings_named(struct analysis *analysis, const char *list);
/* Allocates in the analysis's lasting arena. */
struct stats stats_collect(struct analysis *analysis, struct groupings groupings);
/* The same for several traces. A rank is then named TRACE:RANK. */
struct stats stats_collect_from(struct analysis *analysis, const struct trace_set *set, struct groupings groupings);
json_t *stats_json(struct analysis *analysis, const struct stats *stats);
