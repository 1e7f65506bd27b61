/* What every analysis of a trace works with: a cursor, memory, a progress bar, and the other processes of an mpiexec.
 * A failure jumps out to analysis_try(). */
#pragma once

#include "base/command/parallel.h"
#include "base/command/progress_bar.h"
#include "model/events/call_filter.h"
#include "model/events/function_facts.h"

struct analysis {
    /* The caller's to set. Only the error is needed, and the trace by whatever reads one. */
    const rondo_trace *trace;
    rondo_error *error;
    struct filter *filter;
    struct parallel *parallel;
    const char *const *programs; /* where the job's binaries are now; ends with NULL */
    bool shows_progress;
    bool skips_lines; /* no binary is opened */

    const rondo_info *info;
    const struct facts *facts; /* by function */
    rondo_cursor *cursor;
    struct arena lasting, arena; /* the second is emptied for each rank */
    struct locator *locator;
    struct deferred *deferred;
    struct progress progress;
    uint64_t calls; /* that this process has been through */
    struct filter no_filter;
    struct parallel serial;
};

/* Runs a step, and sets the analysis up before the first. False with the cause in the error. */
bool analysis_try(struct analysis *analysis, void (*step)(struct analysis *, void *), void *data);
void analysis_close(struct analysis *analysis);
__attribute__((format(printf, 2, 3))) _Noreturn void analysis_fail(struct analysis *analysis, const char *format, ...);
/* Fails with the message that is already in analysis->error, unless `succeeded`. */
void analysis_require(struct analysis *analysis, bool succeeded);
/* Has analysis_close() call release(thing). Releases run in reverse order of registration. */
void analysis_defer(struct analysis *analysis, void (*release)(void *), void *thing);
/* Like asprintf(), but allocates in an arena. */
__attribute__((format(printf, 2, 3))) char *analysis_print(struct arena *arena, const char *format, ...);
/* Replaces the buffer's contents with `first`, the separator and `length` bytes of `second`, and returns that text. */
const char *join_names(struct buffer *out, const char *first, char separator, const char *second, size_t length);

/* Fails if the trace has none. */
void analysis_need_times(struct analysis *analysis);

rondo_cursor *analysis_open_cursor(struct analysis *analysis);
void analysis_check_cursor(struct analysis *analysis, const rondo_cursor *cursor);
/* Moves to the next rank that the filter admits; start from -1. Empties the arena, and checks the cursor. */
bool analysis_next_rank(struct analysis *analysis, int64_t *rank);

/* Work that can be done on each rank apart. What `survey` writes, `merge` reads in the first process. */
struct task {
    void (*survey)(struct analysis *analysis, int64_t rank, struct buffer *out, void *data);
    void (*merge)(struct analysis *analysis, int64_t rank, struct input *in, void *data);
    void *data;
    bool cannot_split;
};

/* Shares the ranks out among the crew. They are merged in order, so the result does not depend on its size. True in the
 * process that has merged them. */
bool analysis_share(struct analysis *analysis, const struct task *task);

void analysis_show_progress(struct analysis *analysis);

ALWAYS_INLINE void analysis_count_calls(struct analysis *analysis, uint64_t calls)
{
    enum { BETWEEN_LOOKS = 1 << 16 };
    uint64_t before = analysis->calls;
    analysis->calls += calls;
    if (UNLIKELY((before ^ analysis->calls) >= BETWEEN_LOOKS))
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
