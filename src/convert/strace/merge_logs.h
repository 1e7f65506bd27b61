/* The second pass of an import. It goes through the lines of all logs in order of time, finds the thread of each, joins
 * the two halves of interrupted calls, and passes each call to apply_call.h. */
#pragma once

#include "convert/strace/parse_logs.h"
#include "convert/strace/process_state.h"

struct timeframe {
    int64_t start; /* nanoseconds since 1970, or 0 if the logs do not say */
    int64_t length;
    bool has_times, has_fine_times; /* in every log */
    bool has_orphans;               /* the logs lack the fork of some process */
};

/* Ends every thread before it returns. It may add to logs->unreadable. */
struct timeframe logs_merge(struct logs *logs, struct logged_job *logged);
