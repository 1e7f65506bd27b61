/* Cuts the trace of a process tree at some moments, into parts that each replay as a trace of their own. A workflow's
 * replay runs the MPI jobs that a script launched between those parts. */
#pragma once

#include "base/bytes.h"
#include "model/events/analysis_context.h"

struct trace_part {
    double from, to;   /* when its first and its last call began, in the whole trace */
    struct slice file; /* the bytes of its trace */
    int64_t ranks;
    const rondo_process *main; /* the program with most of its calls, or NULL */
};

/* `cuts` are seconds into the job, in ascending order. Appends the parts that have calls to a vector in `arena`. */
void trace_cut(struct analysis *analysis, const double *cuts, size_t cut_count, struct arena *arena,
               struct vector *parts);
