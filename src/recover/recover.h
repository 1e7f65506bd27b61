/* Makes a trace from the journals of a job that has died or is still running. */
#pragma once

#include "recover/journal_sources.h"
#include "rondo/trace.h"

struct recovery {
    struct sources sources; /* the caller sets its `parallel` and spools, and calls sources_list() */
    const char *output;
    bool may_replace; /* `output` may overwrite another job's trace */
    uint64_t run;     /* the number of the job to recover; 0 for the likeliest */
};

/* Call this on rank 0 only. Writes the trace to `output` and returns it open, or returns NULL with the error. */
rondo_trace *recover_trace(struct recovery *recovery, rondo_error *error);
