/* What a cursor can tell without walking calls: counts, bytes and times for each token. */
#include "format/constants.h"
#include "format/cursor.h"
#include "format/loops_formula.h"

double cursor_mean_seconds(const rondo_cursor *cursor, size_t token)
{
    size_t count = 0;
    const struct timer *timers = cursor->group == NULL ? NULL : timing_find(cursor->group, token, &count);
    struct bin total = {0, 0};
    for (size_t i = 0; i < count; i++) {
        if (timers[i].kind == TIMER_DURATION) {
            total.count += histogram_total(&timers[i].histogram).count;
            total.sum += histogram_total(&timers[i].histogram).sum;
        }
    }
    return total.count > 0 ? total.sum / total.count / 1e9 : 0;
}

double rondo_cursor_seconds(rondo_cursor *cursor)
{
    if (cursor->token != NULL && cursor->timed != NULL)
        return cursor->timed->seconds;
    return cursor->token == NULL ? 0 : cursor_mean_seconds(cursor, cursor->token->entity);
}

static struct series param_series(struct view *view, size_t token, int param)
{
    return view_series(view, token, token_function(view->trace, token)->layout.params[param].column);
}

/* The sum of amount * unit. Units change rarely, so it goes by their runs. */
static int64_t sum_by_runs(struct view *view, const struct series *amounts, const struct series *units, uint64_t count)
{
    struct series_reader reader;
    series_read(&view->arena, units, &reader);
    int64_t total = 0, before = 0;
    for (uint64_t done = 0; done < count;) {
        done += series_next_equal(&reader, count - done);
        int64_t sum = series_sum(amounts, done);
        total = wrapping_add(total, wrapping_mul(wrapping_sub(sum, before), (uint64_t)reader.value));
        before = sum;
    }
    return total;
}

/* Once both series repeat their differences, each grows by a fixed step from one round to the next. The sums of the
 * rounds are then a quadratic, which three of them determine. */
static int64_t sum_of_products(struct view *view, const struct series *amounts, const struct series *units,
                               uint64_t count)
{
    uint64_t starts[2], periods[2], round;
    series_tail(amounts, &starts[0], &periods[0]);
    series_tail(units, &starts[1], &periods[1]);
    uint64_t start = larger(starts[0], starts[1]);
    if (series_is_constant(units) || start > count ||
        __builtin_mul_overflow(periods[0], periods[0] == periods[1] ? 1 : periods[1], &round) ||
        (count - start) / round < 16)
        return sum_by_runs(view, amounts, units, count);
    uint64_t rounds = (count - start) / round, sums[4];
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        sums[i] = (uint64_t)sum_by_runs(view, amounts, units, count - (rounds - i) * round);
    /* Newton's formula, modulo 2^64. The constant is the inverse of 3. */
    unsigned __int128 pairs = (unsigned __int128)rounds * (rounds - 1) / 2;
    uint64_t triples = (uint64_t)pairs * (rounds - 2) * 0xaaaaaaaaaaaaaaabU;
    return (int64_t)(sums[0] + rounds * (sums[1] - sums[0]) + (uint64_t)pairs * (sums[2] - 2 * sums[1] + sums[0]) +
                     triples * (sums[3] - 3 * sums[2] + 3 * sums[1] - sums[0]));
}

static uint64_t bytes_moved(struct view *view, struct use use)
{
    const struct function *function = token_function(view->trace, use.entity);
    if (function->amount < 0)
        return 0;
    struct series amounts = param_series(view, use.entity, function->amount);
    int64_t total = series_sum(&amounts, use.count);
    if (function->unit >= 0) {
        struct series units = param_series(view, use.entity, function->unit);
        total = series_is_constant(&amounts) ? wrapping_mul(series_sum(&units, use.count), (uint64_t)amounts.first)
                                             : sum_of_products(view, &amounts, &units, use.count);
    }
    if (function->shortfall >= 0) {
        struct series shortfalls = param_series(view, use.entity, function->shortfall);
        total = wrapping_sub(total, series_sum(&shortfalls, use.count));
    }
    return (uint64_t)total;
}

static bool may_hold(struct view *view, struct use use, int param, int64_t value)
{
    struct series series = param_series(view, use.entity, param);
    if (series_is_constant(&series))
        return series.first == value;
    struct formula bounds = formula_bounds(&series, 0, use.count - 1);
    return bounds.type != FORMULA_UNKNOWN && bounds.constant == value;
}

/* A call that fails may have been given anything, and so may a datatype that a collective ignores. */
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
        if (is_used && !public->params[i].is_array && may_hold(view, use, i, CODE_UNKNOWN))
            return kind->name;
    }
    return NULL;
}

struct total_visitor {
    void (*visit)(const rondo_total *, void *);
    void *context;
};

static void visit_totals(rondo_cursor *cursor, void *data)
{
    const struct total_visitor *visitor = data;
    struct view *view = &cursor->view;
    size_t count;
    const struct use *uses = view_uses(view, &count);
    while (count-- > 0) {
        struct use use = uses[count];
        if (view->trace->part.entities[use.entity].type != ENTITY_TOKEN || use.count == 0)
            continue;
        rondo_total total = {view->rank,
                             view->thread,
                             token_depth(view->trace, use.entity),
                             &token_function(view->trace, use.entity)->public,
                             use.count,
                             bytes_moved(view, use),
                             cursor_mean_seconds(cursor, use.entity) * (double)use.count,
                             untraced_handle(view, use)};
        visitor->visit(&total, visitor->context);
    }
}

bool rondo_cursor_totals(rondo_cursor *cursor, int64_t rank, void (*visit)(const rondo_total *, void *), void *context)
{
    return cursor_visit_streams(cursor, rank, visit_totals, &(struct total_visitor){visit, context});
}
