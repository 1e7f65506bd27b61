/* Implements rondo_cursor_stops(): reports the call at which each thread of a partial trace stopped. */
#include "format/reader/cursor.h"

struct stop_visitor {
    void (*visit)(const rondo_stop *, void *);
    void *context;
};

/* Returns 1 + the token that a field of the selected stream links to, or 0. */
static size_t linked_token(struct view *view, size_t field)
{
    size_t link;
    view_stored_series(view, &view->trace->streams->fields[field], &link);
    return link;
}

static void visit_stop(rondo_cursor *cursor, void *data)
{
    const struct stop_visitor *visitor = data;
    struct view *view = &cursor->view;
    int64_t reason = view_stream_value(view, STREAM_STOP);
    if (reason == STOP_NONE)
        return;
    rondo_stop stop = {.rank = view->rank, .thread = view->thread, .is_missing = reason == STOP_MISSING};
    size_t call = linked_token(view, STREAM_STOP), beneath = linked_token(view, STREAM_STOP_BENEATH);
    if (call != 0) {
        stop.call = token_function(view->trace, call - 1)->public.name;
        stop.site = token_site(view->trace, call - 1);
    }
    if (stop.site != NULL && stop.site->frame_count > 0) {
        stop.module = stop.site->frames[0].module->path;
        stop.offset = stop.site->frames[0].offset;
    }
    stop.beneath = beneath == 0 ? NULL : token_function(view->trace, beneath - 1)->public.name;
    visitor->visit(&stop, visitor->context);
}

bool rondo_cursor_stops(rondo_cursor *cursor, int64_t rank, void (*visit)(const rondo_stop *, void *), void *context)
{
    return cursor_visit_streams(cursor, rank, visit_stop, &(struct stop_visitor){visit, context});
}
