#include "model/events/analysis_context.h"

#include <stdarg.h>

struct deferred {
    struct deferred *next;
    void (*release)(void *);
    void *thing;
};

void analysis_fail(struct analysis *analysis, const char *format, ...)
{
    rondo_error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    *analysis->error = error;
    arena_fail(&analysis->lasting, analysis->error->message);
}

void analysis_require(struct analysis *analysis, bool succeeded)
{
    if (!succeeded)
        arena_fail(&analysis->lasting, analysis->error->message);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_array(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *join_names(struct buffer *out, const char *first, char separator, const char *second, size_t length)
{
    out->size = 0;
    write_bytes(out, first, strlen(first));
    write_bytes(out, &separator, 1);
    write_bytes(out, second, length);
    write_bytes(out, "", 1);
    return (const char *)out->data;
}

void analysis_defer(struct analysis *analysis, void (*release)(void *), void *thing)
{
    struct deferred deferred = {analysis->deferred, release, thing};
    analysis->deferred = arena_copy(&analysis->lasting, &deferred, sizeof deferred);
}

void analysis_need_times(struct analysis *analysis)
{
    if (!analysis->info->timed)
        analysis_fail(
            analysis,
            "this needs times, and the trace has none; record without RONDO_TIMING=none, or with strace -tt -T");
}

static void close_cursor(void *cursor)
{
    rondo_cursor_close(cursor);
}

rondo_cursor *analysis_open_cursor(struct analysis *analysis)
{
    rondo_cursor *cursor = rondo_cursor_open(analysis->trace, NULL);
    if (cursor == NULL)
        arena_fail(&analysis->lasting, ARENA_NO_MEMORY);
    analysis_defer(analysis, close_cursor, cursor);
    return cursor;
}

void analysis_check_cursor(struct analysis *analysis, const rondo_cursor *cursor)
{
    analysis_require(analysis, cursor_check(cursor, analysis->error));
}

static void set_up(struct analysis *analysis)
{
    analysis->serial = (struct parallel){.size = 1};
    analysis->parallel = analysis->parallel != NULL ? analysis->parallel : &analysis->serial;
    analysis->filter = analysis->filter != NULL ? analysis->filter : &analysis->no_filter;
    if (analysis->trace == NULL)
        return;
    analysis->info = rondo_trace_info(analysis->trace);
    analysis->facts = facts_gather(&analysis->lasting, analysis->trace, analysis->filter);
    analysis->shows_progress &= analysis->parallel->rank == 0;
    analysis->progress = progress_begin("the calls", analysis->info->calls);
    analysis->cursor = analysis_open_cursor(analysis);
}

/* Calls of this function may nest, so it restores the outer call's jump buffer. */
bool analysis_try(struct analysis *analysis, void (*step)(struct analysis *, void *), void *data)
{
    if ((analysis->lasting.base == NULL && !arena_open(&analysis->lasting, false)) ||
        (analysis->arena.base == NULL && !arena_open(&analysis->arena, false)))
        return set_error(analysis->error, "%s", ARENA_NO_MEMORY);
    jmp_buf jump, *outer = analysis->lasting.escape;
    size_t open_visits = analysis->open_visits;
    analysis->lasting.error = analysis->arena.error = NULL;
    analysis->arena.escape = &jump;
    if (ARENA_TRY(&analysis->lasting, jump)) {
        if (analysis->cursor == NULL)
            set_up(analysis);
        step(analysis, data);
    }
    analysis->lasting.escape = analysis->arena.escape = outer;
    analysis->open_visits = open_visits;
    const char *cause = analysis->lasting.error != NULL ? analysis->lasting.error : analysis->arena.error;
    if (cause != NULL && cause != analysis->error->message)
        set_error(analysis->error, "%s", cause);
    return cause == NULL;
}

void analysis_close(struct analysis *analysis)
{
    progress_clear(&analysis->progress);
    for (; analysis->deferred != NULL; analysis->deferred = analysis->deferred->next)
        analysis->deferred->release(analysis->deferred->thing);
    arena_close(&analysis->arena);
    arena_close(&analysis->lasting);
}

void analysis_show_progress(struct analysis *analysis)
{
    if (analysis->shows_progress)
        progress_update(&analysis->progress, analysis->calls);
}

bool analysis_next_rank(struct analysis *analysis, int64_t *rank)
{
    analysis_check_cursor(analysis, analysis->cursor);
    arena_reset(&analysis->arena);
    if (*rank < 0)
        analysis->calls = 0;
    do
        ++*rank;
    while (*rank < analysis->info->ranks && !filter_admits_rank(analysis->filter, *rank));
    if (*rank >= analysis->info->ranks)
        progress_clear(&analysis->progress);
    return *rank < analysis->info->ranks;
}
