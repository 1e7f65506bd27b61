/* Several traces on a common clock: those of one script, or of separate jobs. The clock counts from the earliest start,
 * and rests on the wall clocks of the machines. A job whose launcher is in the set is moved into that launcher's time,
 * if those clocks disagreed. */
#pragma once

#include "model/events/analysis_context.h"

struct set_member {
    const char *path;
    const char *name; /* the path without the directories that all members share */
    rondo_trace *trace;
    const rondo_info *info;
    size_t operand;                  /* the first that named it */
    double offset;                   /* its start on the common clock */
    const struct set_member *parent; /* the process tree that started it, if that is in the set */
    const rondo_process *started_by; /* in the parent: its own first process, or the nearest ancestor of that */
};

struct trace_set {
    size_t count;
    struct set_member *members; /* in order of their starts */
    size_t duplicates;          /* traces that were named again, or are copies of others */
    char *spool;                /* one in a directory that was given, of a job that is not among the members; or NULL */
    bool has_directories, has_exact_times;
    int64_t start_time;  /* in nanoseconds since 1970, or 0 */
    double seconds;      /* to the latest end */
    double busy_seconds; /* the run times of the members without a parent, added up */
};

#define UNRECOVERED_SPOOL "is the spool of a job that died or is still running; see 'rondo recover --help'"

/* A directory among the operands stands for the files in it that end in ".rondo". The list ends with NULL. Call
 * trace_set_close() even after a failure. */
bool trace_set_open(struct trace_set *set, const char *const *operands, rondo_error *error);
void trace_set_close(struct trace_set *set);
/* Returns whether the members are known to be of one workflow. */
bool trace_set_is_one_run(const struct trace_set *set);

static inline const char *set_times_in_words(const struct trace_set *set)
{
    return times_in_words(&(rondo_info){.timed = true, .has_exact_times = set->has_exact_times});
}

/* Runs `step` in an analysis of one member, which has the options of `outer` and ends with the step. A failure fails
 * `outer`, with the member's path in the message if the set has several. */
void analyze_member(struct analysis *outer, const struct trace_set *set, const struct set_member *member,
                    void (*step)(struct analysis *analysis, const struct set_member *member, void *data), void *data);

/* Visits the symbolic links to directories that the tracer came across. The strings are the trace's. */
void visit_directory_links(const rondo_trace *trace, void (*visit)(const char *path, const char *target, void *context),
                           void *context);
/* Visits the other traces of a trace's workflow that lie beside it, or in a directory that it names. */
void visit_relatives(const rondo_trace *trace, const char *path,
                     void (*visit)(const char *path, int64_t start_time, void *context), void *context);
