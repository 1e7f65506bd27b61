/* Builds the report: one HTML page about a job, which needs no other file and no network. */
#pragma once

#include "analyze/diagnose/thresholds.h"
#include "analyze/graph/activity_names.h"
#include "base/bytes.h"

struct report_options {
    struct thresholds thresholds;
    struct mapping mapping;
    const char *filters; /* as the user typed them, or "" */
};

/* Returns the page, in the analysis's lasting arena. */
struct slice report_make(struct analysis *analysis, const struct report_options *options);
