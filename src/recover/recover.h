/* Makes a trace from the journals of a job that has died or is still running. */
#pragma once

#include "recover/remote_journals.h"
#include "rondo/trace.h"

struct recovery {
    struct sources sources; /* with its crew and spools */
    const char *output;
    bool may_replace; /* another job's trace */
    uint64_t run;     /* the job to take; 0 for the likeliest */
};

/* For the first member of the crew. Returns the trace that is now at `output`, or NULL. */
rondo_trace *recover_trace(struct recovery *recovery, rondo_error *error);
