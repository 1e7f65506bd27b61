#include "model/outline/outline.h"

#include "base/error.h"
#include "format/reader_limits.h"

#include <stdarg.h>

const char SEVERAL_FILES[] = "several files";

struct outline_line *outline_add(struct outline *outline, struct outline_line *parent, struct outline_line line)
{
    line.parent = parent;
    for (struct outline_line *outer = parent; line.is_pinned && outer != NULL; outer = outer->parent)
        outer->is_pinned = true;
    struct outline_line *added = arena_copy(&outline->arena, &line, sizeof line);
    *(parent->children == NULL ? &parent->children : &parent->last_child->next) = added;
    return parent->last_child = added;
}

void outline_add_computation(struct outline *outline, struct outline_line *parent, double share, const char *text)
{
    static const double LEAST_SHARE = 0.002;
    struct outline_line *last = parent->last_child;
    if (share >= LEAST_SHARE && last != NULL && last->type == LINE_COMPUTATION)
        last->share += share;
    else if (share >= LEAST_SHARE)
        outline_add(outline, parent, (struct outline_line){LINE_COMPUTATION, text, .share = share});
}

const char *outline_format(struct outline *outline, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = ARENA_NEW(&outline->arena, char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void outline_add_footnote(struct outline *outline, const char *text)
{
    write_bytes(&outline->footnotes, text, strlen(text));
    write_bytes(&outline->footnotes, "\n", 1);
}

/* Returns the cause of a failure, or NULL. */
static const char *build_and_print(struct outline *outline, FILE *out)
{
    outline->arena.escape = &outline->jump;
    if (!VIEW_TRY(&outline->view, outline->jump))
        return outline->arena.error != NULL ? outline->arena.error : view_error(&outline->view);
    outline->stacks = (struct call_stacks){.arena = &outline->arena, .options = outline->options};
    outline->footnotes.arena = &outline->arena;
    sample_streams(&outline->view, &outline->options->filter, &outline->sample);
    outline->is_summary = !outline_add_listed_loops(outline);
    if (outline->is_summary)
        outline_add_summaries(outline);
    outline_print_lines(outline, out);
    return NULL;
}

bool print_outline(FILE *out, const rondo_trace *trace, const struct listing_options *options, rondo_error *error)
{
    struct outline outline = {.trace = trace, .options = options};
    bool has_view = view_open(&outline.view, trace, NULL), has_arena = has_view && arena_open(&outline.arena, false);
    outline.arena.limit = memory_limit(MEMORY_FOR_LISTING, trace->info.bytes_total);
    const char *cause = has_arena ? build_and_print(&outline, out) : ARENA_NO_MEMORY;
    if (cause != NULL)
        set_error(error, "%s", cause);
    call_order_close(&outline.order);
    if (has_arena)
        arena_close(&outline.arena);
    if (has_view)
        view_close(&outline.view);
    return cause == NULL;
}
