/* DigIO's five ways to split a job, and the Bottleneck Likelihood Score of each part. */
#pragma once

#include "analyze/diagnose/io_profile.h"

enum view_id { VIEW_TIME, VIEW_PROCESS, VIEW_FILE, VIEW_SIZE, VIEW_BANDWIDTH, VIEWS };
enum metric { M_BYTES, M_SECONDS, M_OPERATIONS, M_FILES, M_BANDWIDTH, M_SIZE, M_RANKS, METRICS };

extern const char *const VIEW_NAMES[VIEWS], *const METRIC_NAMES[METRICS];

/* A group of calls in one view. */
struct observation {
    const char *label;
    const struct usage *usage;
    int level;       /* in time, how often the range has been narrowed; else 0 */
    double from, to; /* of its seconds, ranks, sizes or bandwidths */
    double metrics[METRICS];
    double score;
    bool is_explained; /* as a burst of most ranks at good bandwidth */
};

struct table_of_view {
    size_t count;
    struct observation *rows;
    double least[METRICS], most[METRICS];
};

/* Files come with the highest score first, and the rest in their own order. */
struct table_of_view view_build(const struct census *census, enum view_id view);
/* The score of any group on a view's scales. */
double view_score(const struct table_of_view *view, const struct usage *usage);
/* Whether most ranks take part, with transfers that are not tiny and about as fast as the job's large ones. */
bool is_healthy_burst(const struct census *census, const struct usage *usage);
