/* Facts about every value in a stretch of a series, found from its operations and not by visiting the values. */
#include "model/loops/formula.h"

enum { BOUNDS_BUDGET = 1 << 16 };

static const struct series_op *op_at(const struct series *series, uint64_t index)
{
    size_t low = 0;
    for (size_t high = series->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (series->ops[middle].start <= index)
            low = middle;
        else
            high = middle;
    }
    return &series->ops[low];
}

/* From index `first` to the end of an operation, each value is `drift` above the one `period` before it. */
struct rhythm {
    uint64_t first, period;
    int64_t drift;
};

static struct rhythm rhythm_of(const struct series_op *op)
{
    if (op->kind != SERIES_REPEAT)
        return (struct rhythm){op->start - 1, 1, op->delta};
    const struct series_op *body = op - op->back;
    return (struct rhythm){body->start - 1, op->start - body->start, wrapping_sub(op->before, body->before)};
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static uint64_t last_index(const struct claim *claim)
{
    uint64_t last = claim->index;
    for (size_t i = 0; i < claim->digit_count; i++)
        last += (claim->digits[i].count - 1) * claim->digits[i].stride;
    return last;
}

/* Moving a digit by a whole number of periods changes both the series and the claim by a constant. So the claim holds
 * everywhere if it holds for one such move, and it may as well be checked in the first period. */
static bool use_rhythm(const struct series *series, struct claim *claim)
{
    const struct series_op *op = op_at(series, last_index(claim));
    struct rhythm rhythm = rhythm_of(op);
    if (op->kind == SERIES_BLOCK || claim->index < rhythm.first)
        return false;
    uint64_t rounds = (claim->index - rhythm.first) / rhythm.period;
    claim->index -= rounds * rhythm.period;
    claim->value = wrapping_sub(claim->value, wrapping_mul(rhythm.drift, rounds));
    bool changed = rounds > 0;
    for (struct digit *digit = claim->digits; digit < claim->digits + claim->digit_count; digit++) {
        uint64_t enough = rhythm.period / common_divisor(rhythm.period, digit->stride) + 1;
        if (digit->table == NULL && digit->count > enough) {
            digit->count = enough;
            changed = true;
        }
    }
    return changed;
}

static bool holds_at_start(const struct series *series, const struct claim *claim)
{
    int64_t value = claim->value;
    for (size_t i = 0; i < claim->digit_count; i++)
        if (claim->digits[i].table != NULL)
            value = wrapping_add(value, claim->digits[i].table[0]);
    return series_at(series, claim->index) == value;
}

static struct digit *widest_digit(struct claim *claim)
{
    struct digit *widest = NULL;
    for (struct digit *digit = claim->digits; digit < claim->digits + claim->digit_count; digit++)
        if (digit->count > 1 && (widest == NULL || digit->stride > widest->stride))
            widest = digit;
    return widest;
}

static void skip_values(struct claim *claim, struct digit *digit, uint64_t count)
{
    claim->index += count * digit->stride;
    claim->value = wrapping_add(claim->value, wrapping_mul(digit->scale, count));
    digit->count -= count;
    if (digit->table != NULL)
        digit->table += count;
}

/* Where a linear digit has two values inside one run, the slope settles it without splitting the other digits. */
static bool drop_settled_digits(const struct series *series, struct claim *claim)
{
    const struct series_op *op = op_at(series, last_index(claim));
    struct rhythm rhythm = rhythm_of(op);
    if (op->kind == SERIES_BLOCK || claim->index < rhythm.first)
        return true;
    for (struct digit *digit = claim->digits; digit < claim->digits + claim->digit_count; digit++) {
        if (digit->count == 1 || digit->table != NULL || digit->stride % rhythm.period != 0)
            continue;
        if (digit->scale != wrapping_mul(rhythm.drift, digit->stride / rhythm.period))
            return false;
        digit->count = 1;
    }
    return true;
}

bool claim_holds(const struct series *series, const struct claim *claim, int64_t *budget)
{
    struct claim rest = *claim;
    while (--*budget > 0) {
        if (!drop_settled_digits(series, &rest))
            return false;
        if (use_rhythm(series, &rest))
            continue;
        struct digit *digit = widest_digit(&rest);
        if (digit == NULL)
            return holds_at_start(series, &rest);
        uint64_t count = digit->count;
        digit->count = count / 2;
        if (!claim_holds(series, &rest, budget))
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

/* At most one period of a repeat, read from its body. */
static void include_window(struct bounds *bounds, struct rhythm rhythm, uint64_t first, uint64_t last, int64_t shift)
{
    while (first <= last) {
        uint64_t rounds = (first - rhythm.first - 1) / rhythm.period, back = rounds * rhythm.period;
        uint64_t end = smaller(last, rhythm.first + back + rhythm.period);
        include_range(bounds, first - back, end - back, wrapping_add(shift, wrapping_mul(rhythm.drift, rounds)));
        first = end + 1;
    }
}

/* Values at one phase lie on a line, so the extremes are in the first period or the last. */
static void include_repeat(struct bounds *bounds, struct rhythm rhythm, uint64_t first, uint64_t last, int64_t shift)
{
    include_window(bounds, rhythm, first, smaller(last, first + rhythm.period - 1), shift);
    if (rhythm.drift != 0 && last - first >= rhythm.period)
        include_window(bounds, rhythm, last - rhythm.period + 1, last, shift);
}

static void include_range(struct bounds *bounds, uint64_t first, uint64_t last, int64_t shift)
{
    if (first == 0) {
        include(bounds, wrapping_add(bounds->series->first, shift));
        first++;
    }
    for (const struct series_op *op = op_at(bounds->series, first); first <= last && --bounds->budget > 0; op++) {
        uint64_t end = op->length == UINT64_MAX ? last : smaller(last, op->start + op->length - 1);
        if (op->kind == SERIES_BLOCK) {
            include_block(bounds, op, first, end, shift);
        } else if (op->kind == SERIES_REPEAT) {
            include_repeat(bounds, rhythm_of(op), first, end, shift);
        } else {
            int64_t before = wrapping_add(op->before, shift);
            include(bounds, wrapping_add(before, wrapping_mul(op->delta, first - op->start + 1)));
            include(bounds, wrapping_add(before, wrapping_mul(op->delta, end - op->start + 1)));
        }
        first = end + 1;
    }
}

struct formula formula_bounds(const struct series *series, uint64_t first, uint64_t last)
{
    struct bounds bounds = {series, INT64_MAX, INT64_MIN, BOUNDS_BUDGET + (int64_t)series->count};
    if (first <= last && last < INT64_MAX)
        include_range(&bounds, first, last, 0);
    if (bounds.budget <= 0 || bounds.lowest > bounds.highest)
        return (struct formula){.type = FORMULA_UNKNOWN};
    if (bounds.lowest == bounds.highest)
        return (struct formula){.constant = bounds.lowest};
    return (struct formula){.type = FORMULA_BOUNDED, .constant = bounds.lowest, .highest = bounds.highest};
}
