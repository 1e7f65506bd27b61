/* The second pass of an import: goes through the lines of all logs in order of time, finds each one's thread, and
 * joins the halves of calls that were interrupted. */
#pragma once

#include "convert/strace/parse_logs.h"
#include "convert/strace/process_state.h"

struct timeframe {
    int64_t start; /* nanoseconds since 1970, or 0 if the logs do not say */
    int64_t length;
    bool has_times, has_fine_times; /* in every log */
    bool has_orphans;               /* some process came from no fork that a log shows */
};

/* Ends every thread. Adds to the unreadable lines. */
struct timeframe logs_merge(struct logs *logs, struct tasks *tasks);
