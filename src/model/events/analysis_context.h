/* The context of any analysis of a trace: a cursor, memory, a progress bar, and the other processes under mpiexec.
 *
 * Set the first members, run a function through analysis_try(), and call analysis_close() at the end. Inside that
 * function, analysis_fail() and a failed allocation jump back to analysis_try(), so callers need not check results. */
#pragma once

#include "base/command/parallel.h"
#include "base/command/progress_bar.h"
#include "model/events/call_filter.h"
#include "model/events/function_facts.h"

struct analysis {
    /* Set by the caller. `error` is required, and so is `trace` for anything that reads calls. */
    const rondo_trace *trace;
    rondo_error *error;
    struct filter *filter;
    struct parallel *parallel;
    const char *const *programs; /* the paths given with --exe; ends with NULL */
    bool shows_progress;
    bool skips_lines;     /* open no binaries to find source lines */
    bool takes_each_call; /* take no loops or ranks together */
    uint64_t most_walked; /* see struct visit_options */

    const rondo_info *info;
    const struct facts *facts; /* indexed by function */
    rondo_cursor *cursor;
    rondo_cursor *cursors_ahead[2]; /* for receive_lookahead.h; opened when first needed */
    struct arena lasting, arena;    /* `lasting` lives until analysis_close(); `arena` is emptied for each rank */
    struct visit *visits[2];        /* a pass may run another before each rank */
    size_t open_visits;
    struct source_cache *source_cache;
    struct deferred *deferred;
    struct progress progress;
    uint64_t calls; /* read by this process so far */
    struct filter no_filter;
    struct parallel serial;
};

/* Runs step(analysis, data), after setting the analysis up if needed. Returns false with the cause in the error. */
bool analysis_try(struct analysis *analysis, void (*step)(struct analysis *, void *), void *data);
void analysis_close(struct analysis *analysis);
__attribute__((format(printf, 2, 3))) _Noreturn void analysis_fail(struct analysis *analysis, const char *format, ...);
/* Fails with the message that is already in analysis->error, unless `succeeded`. */
void analysis_require(struct analysis *analysis, bool succeeded);
/* Has analysis_close() call release(thing). Releases run in reverse order of registration. */
void analysis_defer(struct analysis *analysis, void (*release)(void *), void *thing);
/* Like asprintf(), but allocates in an arena. */
__attribute__((format(printf, 2, 3))) char *arena_printf(struct arena *arena, const char *format, ...);
/* Replaces the buffer's contents with `first`, the separator and `length` bytes of `second`, and returns that text. */
const char *join_names(struct buffer *out, const char *first, char separator, const char *second, size_t length);

/* Fails if the trace has no times. */
void analysis_need_times(struct analysis *analysis);

/* Opens a further cursor, which analysis_close() closes. */
rondo_cursor *analysis_open_cursor(struct analysis *analysis);
void analysis_check_cursor(struct analysis *analysis, const rondo_cursor *cursor);
/* Moves to the next rank that the filter admits; start from -1. Empties `arena`, and fails if the cursor has failed. */
bool analysis_next_rank(struct analysis *analysis, int64_t *rank);

/* Work that can be done on each rank separately. What `scan` writes, `merge` reads in the first process. */
struct rank_task {
    void (*scan)(struct analysis *analysis, int64_t rank, struct buffer *out, void *data);
    void (*merge)(struct analysis *analysis, int64_t rank, struct input *in, void *data);
    void *data;
    bool cannot_split;
};

/* Distributes the ranks over the processes under mpiexec. Results are merged in order of rank, so they do not depend on
 * the number of processes. Returns true in the process that merged them. */
bool analysis_distribute(struct analysis *analysis, const struct rank_task *rank_task);

void analysis_show_progress(struct analysis *analysis);

ALWAYS_INLINE void analysis_count_calls(struct analysis *analysis, uint64_t calls)
{
    enum { CALLS_PER_UPDATE = 1 << 16 };
    uint64_t before = analysis->calls;
    analysis->calls += calls;
    if (UNLIKELY((before ^ analysis->calls) >= CALLS_PER_UPDATE))
        analysis_show_progress(analysis);
}

static inline const char *times_in_words(const rondo_info *info)
{
    return !info->timed ? "not recorded" : info->has_exact_times ? "exact" : "estimates from histograms";
}

ALWAYS_INLINE const struct facts *facts_of(const struct analysis *analysis, const rondo_call *call)
{
    return &analysis->facts[call->function->index];
}

ALWAYS_INLINE bool analysis_admits(struct analysis *analysis, const rondo_call *call)
{
    return facts_of(analysis, call)->is_admitted &&
           (!analysis->filter->has_pattern || filter_admits_file_of(analysis->filter, call));
}
