#include "model/stored_form.h"

#include "format/reader/cursor.h"

struct stored_trace stored_trace(const rondo_trace *trace)
{
    return (struct stored_trace){trace->job,
                                 &trace->calls,
                                 &trace->timing,
                                 trace_has_stops(trace),
                                 trace->process_row_count,
                                 trace->relatives.count,
                                 trace->directory_links.count,
                                 trace->process_rows,
                                 VECTOR_ITEMS(&trace->arena, &trace->relatives, const char *),
                                 VECTOR_ITEMS(&trace->arena, &trace->directory_links, rondo_link)};
}

void stored_drop_exact_times(rondo_trace *trace)
{
    trace->exact = NULL;
    trace->info.has_exact_times = false;
}

const rondo_function *stored_function(const rondo_trace *trace, size_t entity)
{
    return &token_function(trace, entity)->public;
}

const rondo_site *stored_site(const rondo_trace *trace, size_t token)
{
    return token_site(trace, token);
}

const struct layout *stored_layout(const rondo_function *function)
{
    /* A public function is the first member of the reader's own. */
    return &((const struct function *)function)->layout;
}

struct stream_visitor {
    void (*visit)(const struct stored_stream *, void *);
    void *context;
};

static void visit_stream(rondo_cursor *cursor, void *data)
{
    const struct stream_visitor *visitor = data;
    struct view *view = &cursor->view;
    struct stored_stream stream = {view->stream,
                                   view->thread,
                                   view_host(view),
                                   view_stream_value(view, STREAM_START),
                                   view_stream_value(view, STREAM_ID),
                                   view_stream_value(view, STREAM_END_CLOCK),
                                   view_stream_value(view, STREAM_PROCESS),
                                   .stop = view_stream_value(view, STREAM_STOP)};
    for (size_t i = 0; i < 2 && stream.stop == STOP_CUT; i++)
        view_stored_series(view, &view->trace->streams->fields[STREAM_STOP + i], &stream.active_calls[i]);
    visitor->visit(&stream, visitor->context);
}

bool stored_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(const struct stored_stream *, void *),
                          void *context)
{
    return cursor_visit_streams(cursor, rank, visit_stream, &(struct stream_visitor){visit, context});
}
