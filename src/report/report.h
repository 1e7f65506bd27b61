/* One HTML page about a job, which needs no other file and no network. */
#ifndef RONDO_REPORT_REPORT_H
#define RONDO_REPORT_REPORT_H

#include "compress/bytes.h"
#include "diagnose/thresholds.h"
#include "graph/activities.h"

struct report_wishes {
    struct thresholds thresholds;
    struct mapping mapping;
    const char *filters; /* as the user typed them, or "" */
};

/* In the analysis's lasting memory. */
struct slice report_make(struct analysis *analysis, const struct report_wishes *wishes);

#endif
