#include "format/reader/call_grouper.h"

#include "compress/series_periods.h"

struct grouper_column grouper_column_of(struct series series, uint64_t width)
{
    return (struct grouper_column){series, width, 0, series.first};
}

void grouper_begin(struct grouper *grouper, struct view *view, size_t token)
{
    const struct function *function = token_function(view->trace, token);
    const int factors[GROUPER_KEYS] = {function->amount, function->unit, function->shortfall};
    grouper->splits_sizes = false;
    for (grouper->count = 0; grouper->count < GROUPER_KEYS; grouper->count++) {
        int param = factors[grouper->count];
        grouper->columns[grouper->count] = grouper_column_of(
            param >= 0 ? view_series(view, token, function->layout.params[param].column)
                       : series_parse(&view->arena, series_of_constant(&view->arena, grouper->count == GROUPER_UNIT)),
            1);
    }
}

static int64_t difference_at(const struct series *series, uint64_t index)
{
    const struct series_op *op = series_op_at(series, index);
    while (op->kind == SERIES_REPEAT)
        op = series_op_inside(op, &index);
    if (op->kind != SERIES_BLOCK)
        return op->delta;
    uint64_t at = index - op->start;
    return wrapping_sub(series_block_number(op, at), op->plain && at > 0 ? series_block_number(op, at - 1) : 0);
}

int64_t grouper_column_at(struct grouper_column *grouper_column, uint64_t index)
{
    if (index == grouper_column->index + 1)
        grouper_column->value = wrapping_add(grouper_column->value, difference_at(&grouper_column->series, index));
    else if (index != grouper_column->index && !series_is_constant(&grouper_column->series))
        grouper_column->value = series_at(&grouper_column->series, index);
    grouper_column->index = index;
    return grouper_column->value;
}

/* For the next `calls` calls, a column's values rise by `drift` every `period` calls. A period of 0 means none. */
struct periodicity {
    uint64_t calls, period, drift;
};

/* Returns the longest period from a call on that is at most `longest`, and that occurs twice in `calls` calls. */
static struct periodicity periodicity_of(const struct grouper_column *grouper_column, bool is_key, uint64_t call,
                                         uint64_t calls, uint64_t longest)
{
    uint64_t width = grouper_column->width;
    if (width == 0)
        return (struct periodicity){calls, 1, 0};
    struct series_period own;
    for (bool has_one = series_period_first(&grouper_column->series, call * width, &own); has_one;
         has_one = series_period_next(&own)) {
        uint64_t period = own.length / common_divisor(own.length, width);
        calls = smaller(calls, own.extent / width);
        if (period <= smaller(longest, calls / 2) && (own.drift == 0 || !is_key))
            return (struct periodicity){calls, period, (uint64_t)own.drift};
    }
    return (struct periodicity){0, 0, 0};
}

/* Several copies of one call, whose three factors are raised by amounts that have these sums, modulo 2^64. */
struct copies {
    uint64_t count, raised[GROUPER_KEYS], amounts_by_units;
};

static struct copies repeat_copies(struct copies copies, uint64_t rounds, const uint64_t drifts[GROUPER_KEYS])
{
    unsigned __int128 pairs = (unsigned __int128)rounds * (rounds - 1) / 2;
    /* The sums of k and of k * k below `rounds`. The constant is the inverse of 3. */
    uint64_t sum = (uint64_t)pairs, squares = sum * (2 * rounds - 1) * 0xaaaaaaaaaaaaaaabU;
    uint64_t amount = drifts[GROUPER_AMOUNT], unit = drifts[GROUPER_UNIT];
    struct copies all = {.count = copies.count * rounds,
                         .amounts_by_units =
                             copies.amounts_by_units * rounds + copies.count * amount * unit * squares +
                             (copies.raised[GROUPER_AMOUNT] * unit + copies.raised[GROUPER_UNIT] * amount) * sum};
    for (size_t s = 0; s < GROUPER_KEYS; s++)
        all.raised[s] = copies.raised[s] * rounds + copies.count * drifts[s] * sum;
    return all;
}

/* Returns a period that all columns have. While there is none, the longest is replaced by a period nested within it. */
static struct periodicity common_periodicity(const struct grouper *grouper, uint64_t call, uint64_t calls,
                                             uint64_t drifts[GROUPER_KEYS])
{
    struct periodicity own[COUNT_OF(grouper->columns)] = {0};
    for (size_t s = 0; s < grouper->count; s++)
        if ((own[s] = periodicity_of(&grouper->columns[s], s >= GROUPER_KEYS, call, calls, UINT64_MAX)).period == 0)
            return own[s];
    for (;;) {
        struct periodicity all = {calls, 1, 0};
        size_t slowest = 0;
        bool overflows = false;
        for (size_t s = 0; s < grouper->count; s++) {
            all.calls = smaller(all.calls, own[s].calls);
            if (own[s].period > 1 && !overflows)
                overflows = __builtin_mul_overflow(all.period / common_divisor(all.period, own[s].period),
                                                   own[s].period, &all.period);
            slowest = own[s].period > own[slowest].period ? s : slowest;
        }
        if (!overflows && all.period <= all.calls / 2) {
            for (size_t s = 0; s < GROUPER_KEYS; s++)
                drifts[s] = own[s].drift * (all.period / larger(own[s].period, 1));
            return all;
        }
        own[slowest] =
            periodicity_of(&grouper->columns[slowest], slowest >= GROUPER_KEYS, call, calls, own[slowest].period - 1);
        if (own[slowest].period == 0)
            return own[slowest];
    }
}

uint64_t grouper_bytes_of(struct grouper *grouper, uint64_t call)
{
    struct grouper_column *columns = grouper->columns;
    return (uint64_t)grouper_column_at(&columns[GROUPER_AMOUNT], call) *
               (uint64_t)grouper_column_at(&columns[GROUPER_UNIT], call) -
           (uint64_t)grouper_column_at(&columns[GROUPER_SHORTFALL], call);
}

static void take_copies(struct grouper *grouper, uint64_t call, const struct copies *copies)
{
    uint64_t bytes = copies->count * grouper_bytes_of(grouper, call);
    uint64_t amount = (uint64_t)grouper->columns[GROUPER_AMOUNT].value,
             unit = (uint64_t)grouper->columns[GROUPER_UNIT].value;
    grouper->take(grouper, call, copies->count,
                  bytes + amount * copies->raised[GROUPER_UNIT] + unit * copies->raised[GROUPER_AMOUNT] +
                      copies->amounts_by_units - copies->raised[GROUPER_SHORTFALL]);
}

/* Returns the number of rounds in which the size changes by only a small share of itself. */
static uint64_t rounds_of_one_size(struct grouper *grouper, uint64_t call, uint64_t period, uint64_t rounds)
{
    enum { PARTS = 64 };
    uint64_t size = grouper_bytes_of(grouper, call), step = grouper_bytes_of(grouper, call + period) - size, whole;
    step = smaller(step, -step);
    if (step == 0 || __builtin_mul_overflow(step, rounds, &whole))
        return rounds;
    return smaller(rounds, 1 + size / PARTS / step);
}

static void group_range(struct grouper *grouper, uint64_t call, uint64_t end, struct copies copies)
{
    while (call < end) {
        uint64_t drifts[GROUPER_KEYS];
        struct periodicity periodicity =
            end - call < 2 ? (struct periodicity){0} : common_periodicity(grouper, call, end - call, drifts);
        if (periodicity.period == 0) {
            take_copies(grouper, call++, &copies);
            continue;
        }
        uint64_t rounds = periodicity.calls / periodicity.period;
        if (grouper->splits_sizes)
            rounds = rounds_of_one_size(grouper, call, periodicity.period, rounds);
        group_range(grouper, call, call + periodicity.period, repeat_copies(copies, rounds, drifts));
        call += rounds * periodicity.period;
    }
}

void grouper_run(struct grouper *grouper, uint64_t calls)
{
    group_range(grouper, 0, calls, (struct copies){.count = 1});
}
