/* Proves formulas and finds bounds for a range of a series, from its stored operations and not value by value. */
#include "model/loops/formula.h"

enum { BOUNDS_BUDGET = 1 << 16, FEW_VALUES = 16, MOST_READ = 1 << 18, READ_FOR_EACH = 64 };

/* From index `first` to the end of an operation, each value is `drift` above the one `period` before it. */
struct cycle {
    uint64_t first, period;
    int64_t drift;
};

static struct cycle cycle_of(const struct series_op *op)
{
    if (op->kind != SERIES_REPEAT)
        return (struct cycle){op->start - 1, 1, op->delta};
    const struct series_op *body = op - op->back;
    return (struct cycle){body->start - 1, op->start - body->start, wrapping_sub(op->before, body->before)};
}

static uint64_t last_index(const struct hypothesis *hypothesis)
{
    uint64_t last = hypothesis->index;
    for (size_t i = 0; i < hypothesis->digit_count; i++)
        last += (hypothesis->digits[i].count - 1) * hypothesis->digits[i].stride;
    return last;
}

/* Shrinks a hypothesis that lies within one periodic operation, and returns whether it changed. Moving a digit by whole
 * periods changes both the series and the prediction by a constant, so checking one such move, in the first period,
 * proves all. */
static bool reduce_to_one_period(const struct series *series, struct hypothesis *hypothesis)
{
    const struct series_op *op = series_op_at(series, last_index(hypothesis));
    struct cycle cycle = cycle_of(op);
    if (op->kind == SERIES_BLOCK || hypothesis->index < cycle.first)
        return false;
    uint64_t rounds = (hypothesis->index - cycle.first) / cycle.period;
    hypothesis->index -= rounds * cycle.period;
    hypothesis->value = wrapping_sub(hypothesis->value, wrapping_mul(cycle.drift, rounds));
    bool changed = rounds > 0;
    for (struct digit *digit = hypothesis->digits; digit < hypothesis->digits + hypothesis->digit_count; digit++) {
        uint64_t enough = cycle.period / common_divisor(cycle.period, digit->stride) + 1;
        if (digit->table == NULL && digit->count > enough) {
            digit->count = enough;
            changed = true;
        }
    }
    return changed;
}

static bool holds_at_start(const struct series *series, const struct hypothesis *hypothesis)
{
    int64_t value = hypothesis->value;
    for (size_t i = 0; i < hypothesis->digit_count; i++)
        if (hypothesis->digits[i].table != NULL)
            value = wrapping_add(value, hypothesis->digits[i].table[0]);
    return series_at(series, hypothesis->index) == value;
}

static struct digit *widest_digit(struct hypothesis *hypothesis)
{
    struct digit *widest = NULL;
    for (struct digit *digit = hypothesis->digits; digit < hypothesis->digits + hypothesis->digit_count; digit++)
        if (digit->count > 1 && (widest == NULL || digit->stride > widest->stride))
            widest = digit;
    return widest;
}

static void skip_values(struct hypothesis *hypothesis, struct digit *digit, uint64_t count)
{
    hypothesis->index += count * digit->stride;
    hypothesis->value = wrapping_add(hypothesis->value, wrapping_mul(digit->scale, count));
    digit->count -= count;
    if (digit->table != NULL)
        digit->table += count;
}

/* Removes the linear digits whose step is a whole number of periods, since comparing slopes settles them. Returns false
 * if a slope is wrong. */
static bool drop_settled_digits(const struct series *series, struct hypothesis *hypothesis)
{
    const struct series_op *op = series_op_at(series, last_index(hypothesis));
    struct cycle cycle = cycle_of(op);
    if (op->kind == SERIES_BLOCK || hypothesis->index < cycle.first)
        return true;
    for (struct digit *digit = hypothesis->digits; digit < hypothesis->digits + hypothesis->digit_count; digit++) {
        if (digit->count == 1 || digit->table != NULL || digit->stride % cycle.period != 0)
            continue;
        if (digit->scale != wrapping_mul(cycle.drift, digit->stride / cycle.period))
            return false;
        digit->count = 1;
    }
    return true;
}

bool hypothesis_holds(const struct series *series, const struct hypothesis *hypothesis, int64_t *budget)
{
    struct hypothesis rest = *hypothesis;
    while (--*budget > 0) {
        if (!drop_settled_digits(series, &rest))
            return false;
        if (reduce_to_one_period(series, &rest))
            continue;
        struct digit *digit = widest_digit(&rest);
        if (digit == NULL)
            return holds_at_start(series, &rest);
        uint64_t count = digit->count;
        digit->count = count / 2;
        if (!hypothesis_holds(series, &rest, budget))
            return false;
        digit->count = count;
        skip_values(&rest, digit, count / 2);
    }
    return false;
}

struct bounds {
    const struct series *series;
    int64_t lowest, highest, budget;
};

static void include(struct bounds *bounds, int64_t value)
{
    bounds->lowest = value < bounds->lowest ? value : bounds->lowest;
    bounds->highest = value > bounds->highest ? value : bounds->highest;
}

static void include_block(struct bounds *bounds, const struct series_op *op, uint64_t first, uint64_t last,
                          int64_t shift)
{
    struct series_frame frame = {SIZE_MAX, UINT64_MAX};
    struct series_reader reader = {.value = op->before, .index = op->start, .ops = op, .frames = &frame};
    for (uint64_t index = op->start; index <= last; index++) {
        int64_t value = series_next(&reader);
        if (index >= first)
            include(bounds, wrapping_add(value, shift));
    }
}

static void include_range(struct bounds *bounds, uint64_t first, uint64_t last, int64_t shift);

/* Includes at most one period of a repeat, by reading its body. */
static void include_window(struct bounds *bounds, struct cycle cycle, uint64_t first, uint64_t last, int64_t shift)
{
    while (first <= last) {
        uint64_t rounds = (first - cycle.first - 1) / cycle.period, back = rounds * cycle.period;
        uint64_t end = smaller(last, cycle.first + back + cycle.period);
        include_range(bounds, first - back, end - back, wrapping_add(shift, wrapping_mul(cycle.drift, rounds)));
        first = end + 1;
    }
}

/* The values at one position of the period lie on a line, so the extremes are in the first or the last period. */
static void include_repeat(struct bounds *bounds, struct cycle cycle, uint64_t first, uint64_t last, int64_t shift)
{
    include_window(bounds, cycle, first, smaller(last, first + cycle.period - 1), shift);
    if (cycle.drift != 0 && last - first >= cycle.period)
        include_window(bounds, cycle, last - cycle.period + 1, last, shift);
}

static void include_range(struct bounds *bounds, uint64_t first, uint64_t last, int64_t shift)
{
    if (first == 0) {
        include(bounds, wrapping_add(bounds->series->first, shift));
        first++;
    }
    for (const struct series_op *op = series_op_at(bounds->series, first); first <= last && --bounds->budget > 0;
         op++) {
        uint64_t end = op->length == UINT64_MAX ? last : smaller(last, op->start + op->length - 1);
        if (op->kind == SERIES_BLOCK) {
            include_block(bounds, op, first, end, shift);
        } else if (op->kind == SERIES_REPEAT) {
            include_repeat(bounds, cycle_of(op), first, end, shift);
        } else {
            int64_t before = wrapping_add(op->before, shift);
            include(bounds, wrapping_add(before, wrapping_mul(op->delta, first - op->start + 1)));
            include(bounds, wrapping_add(before, wrapping_mul(op->delta, end - op->start + 1)));
        }
        first = end + 1;
    }
}

static struct formula formula_of_bounds(const struct bounds *bounds)
{
    if (bounds->budget <= 0 || bounds->lowest > bounds->highest)
        return (struct formula){.type = FORMULA_UNKNOWN};
    if (bounds->lowest == bounds->highest)
        return (struct formula){.constant = bounds->lowest};
    return (struct formula){.type = FORMULA_BOUNDED, .constant = bounds->lowest, .highest = bounds->highest};
}

struct formula formula_bounds(const struct series *series, uint64_t first, uint64_t last)
{
    struct bounds bounds = {series, INT64_MAX, INT64_MIN, BOUNDS_BUDGET + (int64_t)series->count};
    if (first <= last && last < INT64_MAX)
        include_range(&bounds, first, last, 0);
    return formula_of_bounds(&bounds);
}

static uint64_t index_of_point(const struct space *space, uint64_t point)
{
    uint64_t index = space->first;
    for (size_t i = space->axis_count; i-- > 0; point /= space->axes[i].count)
        index += point % space->axes[i].count * space->axes[i].stride;
    return index;
}

struct formula formula_space_bounds(const struct series *series, const struct space *space)
{
    uint64_t points = 1;
    for (size_t i = 0; i < space->axis_count; i++)
        points = smaller(points * smaller(space->axes[i].count, MOST_READ), MOST_READ);
    bool may_read = space->last < smaller(MOST_READ, points * READ_FOR_EACH);
    if (space->is_range_only || points > space->last - space->first || (points > FEW_VALUES && !may_read))
        return formula_bounds(series, space->first, space->last);
    struct bounds bounds = {series, INT64_MAX, INT64_MIN, 1};
    struct series_frame frames[SERIES_DEPTH_LIMIT + 1] = {{SIZE_MAX, UINT64_MAX}};
    struct series_reader reader = {.delta = series->first, .left = 1, .index = 1, .ops = series->ops, .frames = frames};
    for (uint64_t point = 0, read = 0; point < points; point++) {
        uint64_t index = index_of_point(space, point);
        for (; may_read && read <= smaller(index, space->last); read++)
            series_next(&reader);
        include(&bounds, read == index + 1 ? reader.value : series_at(series, index));
    }
    return formula_of_bounds(&bounds);
}
