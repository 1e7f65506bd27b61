/* Implements rondo_cursor_totals(): the counts, bytes and times of each token, without walking its calls. */
#include "format/constants.h"
#include "format/reader/call_grouper.h"
#include "model/loops/formula.h"
#include "model/visit/visit_tokens.h"

static struct series param_series(struct view *view, size_t token, int param)
{
    return view_series(view, token, token_function(view->trace, token)->layout.params[param].column);
}

struct byte_sum {
    struct grouper grouper;
    uint64_t bytes;
};

static void add_bytes(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes)
{
    (void)first, (void)calls;
    ((struct byte_sum *)grouper)->bytes += bytes;
}

static uint64_t bytes_moved(struct view *view, struct use use)
{
    struct byte_sum sum;
    if (token_function(view->trace, use.entity)->amount < 0)
        return 0;
    grouper_begin(&sum.grouper, view, use.entity);
    const struct grouper_column *columns = sum.grouper.columns;
    const struct series *amounts = &columns[GROUPER_AMOUNT].series, *units = &columns[GROUPER_UNIT].series;
    if (series_is_constant(units))
        return (uint64_t)series_sum(amounts, use.count) * (uint64_t)units->first -
               (uint64_t)series_sum(&columns[GROUPER_SHORTFALL].series, use.count);
    sum.grouper.take = add_bytes;
    sum.bytes = 0;
    grouper_run(&sum.grouper, use.count);
    return sum.bytes;
}

static bool holds_unknown(struct view *view, struct use use, int param)
{
    const struct param_layout *layout = &token_function(view->trace, use.entity)->layout.params[param];
    struct series series = param_series(view, use.entity, param);
    int64_t count = layout->is_array ? series_sum(&series, use.count) : (int64_t)use.count;
    if (count <= 0)
        return false;
    if (layout->is_array)
        series = view_series(view, use.entity, layout->column + 1);
    if (series_is_constant(&series))
        return series.first == CODE_UNKNOWN;
    struct formula bounds = formula_bounds(&series, 0, (uint64_t)count - 1);
    return bounds.type != FORMULA_UNKNOWN && bounds.constant == CODE_UNKNOWN;
}

/* Returns the kind of a handle that the calls use but no traced call created, or NULL. Failed calls do not count, nor
 * does a datatype that a collective ignores, since those may be given any value. */
static const char *untraced_handle(struct view *view, struct use use)
{
    const struct function *function = token_function(view->trace, use.entity);
    const rondo_function *public = &function->public;
    if (public->errno_param >= 0 || public->result_param < 0)
        return NULL;
    struct series results = param_series(view, use.entity, public->result_param);
    for (int i = 0; series_is_constant(&results) && results.first == 0 && i < (int)public->param_count; i++) {
        const struct kind *kind = function->layout.params[i].kind;
        bool is_used = strcmp(kind->name, "comm") == 0 || strcmp(kind->name, "file") == 0 ||
                       strcmp(kind->name, "group") == 0 ||
                       (strcmp(kind->name, "datatype") == 0 && (function->unit == i + 1 || function->amount < 0));
        is_used &= !public->params[i].is_array || strcmp(public->role, "datatype") == 0;
        if (is_used && holds_unknown(view, use, i))
            return kind->name;
    }
    return NULL;
}

struct total_visitor {
    void (*visit)(const rondo_total *, void *);
    void *context;
};

static void visit_token(rondo_cursor *cursor, struct use use, void *data)
{
    const struct total_visitor *visitor = data;
    struct view *view = &cursor->view;
    struct durations durations = durations_of_token(view, cursor->group, use.entity);
    rondo_total total = {view->rank,
                         view->thread,
                         token_depth(view->trace, use.entity),
                         &token_function(view->trace, use.entity)->public,
                         use.count,
                         bytes_moved(view, use),
                         durations_total(view, &durations, use.count),
                         untraced_handle(view, use),
                         token_site(view->trace, use.entity),
                         view->process};
    visitor->visit(&total, visitor->context);
}

bool rondo_cursor_totals(rondo_cursor *cursor, int64_t rank, void (*visit)(const rondo_total *, void *), void *context)
{
    return visit_tokens(cursor, rank, visit_token, &(struct total_visitor){visit, context});
}
