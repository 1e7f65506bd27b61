/* Bounds the times of a process's calls by what the process table knows for certain.
 *
 * Without exact times a call's start is an estimate, which may be off by a few percent of the run. That is enough to
 * put a shell's write of an input file after the program that reads it. But a call lies within its process's time,
 * before the start of each child that came after it, and after the end of each child that had been waited for. */
#pragma once

#include "base/arena.h"
#include "rondo/trace.h"

/* The bounds of the main thread's calls from one position in its stream on. */
struct call_bound {
    int64_t position;
    double earliest, latest;
};

struct call_bounds {
    size_t count; /* at least 1; the first has the position 0 */
    struct call_bound *items;
    struct call_bound of_process; /* for its other threads */
};

/* Returns an array that is indexed by process. */
const struct call_bounds *call_bounds_find(struct arena *arena, const rondo_trace *trace);
/* Returns when a program ended, or when the job did if that is not known. */
double process_end(const rondo_trace *trace, const rondo_process *process);

static inline double time_within(const struct call_bound *bound, double time)
{
    time = time < bound->latest ? time : bound->latest;
    return time > bound->earliest ? time : bound->earliest;
}
