#include "model/stream_order.h"

#include "compress/times/log_scale.h"
#include "format/reader/cursor.h"

struct edge_reader {
    struct stream_info facts;
    struct series_reader columns[EDGE_COLUMNS];
    uint64_t left; /* edges left, including `next` */
    struct edge next;
    int64_t counts[EDGE_PREDICTORS];
};

static struct stream_info facts_of(struct view *view)
{
    return (struct stream_info){(int)view->rank,
                                view->thread,
                                (uint64_t)view_stream_value(view, STREAM_PROCESS),
                                (uint64_t)view_stream_value(view, STREAM_ID),
                                (uint64_t)view_stream_value(view, STREAM_END_CLOCK),
                                (double)view_stream_value(view, STREAM_START) * 1e-6,
                                view->trace->calls.entities[view->root].ref_count == 0};
}

struct facts_visitor {
    void (*visit)(const struct stream_info *, void *);
    void *context;
};

static void visit_facts(rondo_cursor *cursor, void *data)
{
    const struct facts_visitor *visitor = data;
    struct stream_info facts = facts_of(&cursor->view);
    visitor->visit(&facts, visitor->context);
}

bool order_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(const struct stream_info *, void *),
                         void *context)
{
    return cursor_visit_streams(cursor, rank, visit_facts, &(struct facts_visitor){visit, context});
}

static void read_edge(struct edge_reader *reader)
{
    reader->next.at = series_next(&reader->columns[0]);
    reader->next.stream_id = series_next(&reader->columns[1]);
    int64_t *last = &reader->counts[(uint64_t)reader->next.stream_id % EDGE_PREDICTORS];
    reader->next.count = *last = wrapping_add(*last, series_next(&reader->columns[2]));
    reader->next.lag = series_next(&reader->columns[3]);
}

static struct series edge_series(struct view *view, size_t column)
{
    return view_series(view, (size_t)(view->trace->streams - view->trace->calls.entities), edge_field(column));
}

static struct edge_reader *edges_of(struct view *view)
{
    struct edge_reader *reader = ARENA_NEW(&view->arena, struct edge_reader, 1);
    reader->facts = facts_of(view);
    reader->left = (uint64_t)view_stream_value(view, STREAM_EDGES);
    for (size_t c = 0; c < COUNT_OF(reader->columns); c++) {
        struct series series = edge_series(view, c);
        series_read(&view->arena, &series, &reader->columns[c]);
    }
    read_edge(reader);
    return reader;
}

static __attribute__((noinline)) const struct stream_info *open_edges(rondo_cursor *cursor)
{
    jmp_buf jump;
    if (!VIEW_TRY(&cursor->view, jump)) {
        cursor->active = false;
        return NULL;
    }
    cursor->edges = edges_of(&cursor->view);
    return &cursor->edges->facts;
}

struct lag_visitor {
    void (*visit)(struct edge, void *);
    void *context;
};

static void visit_lags(rondo_cursor *cursor, void *data)
{
    const struct lag_visitor *visitor = data;
    struct series lags = edge_series(&cursor->view, EDGE_COLUMNS - 1);
    if (series_is_constant(&lags) && lags.first == 0)
        return;
    for (struct edge_reader *reader = edges_of(&cursor->view); reader->left > 0; reader->left--, read_edge(reader))
        if (reader->next.lag != 0)
            visitor->visit(reader->next, visitor->context);
}

bool order_visit_lags(rondo_cursor *cursor, int64_t rank, void (*visit)(struct edge, void *), void *context)
{
    return cursor_visit_streams(cursor, rank, visit_lags, &(struct lag_visitor){visit, context});
}

double order_lag_seconds(struct edge edge)
{
    double value = log_scale_value(edge.lag, EDGE_LAG_BITS);
    return value > 1 ? (value - 1) * 1e-6 : 0;
}

const struct stream_info *order_new_stream(rondo_cursor *cursor)
{
    return LIKELY(cursor->edges != NULL) ? NULL : open_edges(cursor);
}

bool order_next_edge(rondo_cursor *cursor, uint64_t position, struct edge *edge)
{
    struct edge_reader *reader = cursor->edges;
    if (reader == NULL || reader->left == 0 || (uint64_t)reader->next.at > position)
        return false;
    *edge = reader->next;
    if (--reader->left > 0)
        read_edge(reader);
    return true;
}
