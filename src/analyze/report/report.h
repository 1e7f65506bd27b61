/* Builds the report: one HTML page about a job or a workflow, which needs no other file and no network. */
#pragma once

#include "analyze/flow/flow.h"
#include "analyze/graph/activity_names.h"
#include "base/bytes.h"

struct report_options {
    const struct trace_set *set;
    struct flow_options rules;
    struct mapping mapping;
    const char *filters; /* as the user typed them, or "" */
};

/* These return the page, in the analysis's lasting arena. The first is for a set of one trace. */
struct slice report_make(struct analysis *analysis, const struct report_options *options);
struct slice workflow_page_make(struct analysis *analysis, const struct report_options *options);
