/* Checks the formulas and bounds of the loop listing by brute force: one wrong value must rule a formula out. */
#include "harness.h"

#include "compress/column.h"
#include "model/loops/formula.h"

enum { LEVELS = 3, MOST_TRIPS = 20, ROUNDS = 1500 };

struct nest {
    size_t levels;
    uint64_t trips[LEVELS], count; /* innermost first */
    int64_t *values;
};

static struct nest random_nest(void)
{
    struct nest nest = {.levels = random_between(1, LEVELS), .count = 1};
    int64_t strides[LEVELS];
    for (size_t l = 0; l < nest.levels; l++) {
        nest.trips[l] = random_between(3, MOST_TRIPS);
        strides[l] = random_between(0, 3) == 0 ? 0 : (int64_t)random_between(0, 2000) - 500;
        nest.count *= nest.trips[l];
    }
    nest.values = ARENA_NEW(&plain_arena, int64_t, nest.count);
    for (uint64_t i = 0; i < nest.count; i++) {
        uint64_t rest = i;
        for (size_t l = 0; l < nest.levels; rest /= nest.trips[l++])
            nest.values[i] += strides[l] * (int64_t)(rest % nest.trips[l]);
    }
    return nest;
}

static struct series series_of(const struct nest *nest)
{
    struct column column = {0};
    for (uint64_t i = 0; i < nest->count; i++)
        column_append(&plain_arena, &column, nest->values[i], 1);
    return series_parse(&plain_arena, column_series(&plain_arena, &column, &plain_arena));
}

static struct formula fit(const struct nest *nest, const struct series *series, struct axis axes[LEVELS])
{
    uint64_t stride = 1;
    for (size_t l = 0; l < nest->levels; stride *= nest->trips[l++])
        axes[nest->levels - 1 - l] = (struct axis){nest->levels - 1 - l, nest->trips[l], stride};
    return formula_fit(series, &(struct space){0, nest->count - 1, false, nest->levels, axes, false});
}

static int64_t evaluate(const struct formula *formula, const struct axis *axes, uint64_t index)
{
    int64_t value = formula->constant;
    for (const struct term *term = formula->terms; term < formula->terms + formula->term_count; term++) {
        uint64_t digit = index / axes[term->level].stride % axes[term->level].count / term->divisor;
        digit = term->modulus == 0 ? digit : digit % term->modulus;
        value += term->scale != 0 ? term->scale * (int64_t)digit : formula->table[digit];
    }
    return value;
}

/* Returns whether the formula is exact. */
static bool check_nest(const struct nest *nest)
{
    struct series series = series_of(nest);
    struct axis axes[LEVELS];
    struct formula formula = fit(nest, &series, axes);
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < nest->count; i++) {
        if (formula.type == FORMULA_EXACT)
            wrong += evaluate(&formula, axes, i) != nest->values[i];
        else if (formula.type == FORMULA_BOUNDED)
            wrong += nest->values[i] < formula.constant || nest->values[i] > formula.highest;
    }
    CU_ASSERT_EQUAL(wrong, 0);
    return formula.type == FORMULA_EXACT;
}

static void nested_strides_get_their_formula(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        arena_reset(&plain_arena);
        struct nest nest = random_nest();
        CU_ASSERT(check_nest(&nest));
    }
}

static void one_odd_value_is_never_glossed_over(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        arena_reset(&plain_arena);
        struct nest nest = random_nest();
        nest.values[random_between(0, nest.count - 1)]++;
        check_nest(&nest);
    }
}

static void a_stride_needs_three_values(void)
{
    int64_t values[] = {11, 8, 5};
    for (uint64_t count = 2; count <= COUNT_OF(values); count++) {
        struct nest nest = {1, {count}, count, values};
        struct series series = series_of(&nest);
        struct axis axes[LEVELS];
        CU_ASSERT_EQUAL(fit(&nest, &series, axes).table_size, count == 2 ? 2 : 0);
        CU_ASSERT(check_nest(&nest));
    }
}

/* A line reads every `stride`th value, and the others belong to other lines. */
static void bounds_leave_out_the_values_of_other_lines(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        arena_reset(&plain_arena);
        uint64_t stride = random_between(2, 26), trips = random_between(2, 200), first = random_between(0, stride - 1);
        struct nest nest = {.count = stride * trips, .values = ARENA_NEW(&plain_arena, int64_t, stride * trips)};
        uint64_t lowest = UINT64_MAX, highest = 0;
        for (uint64_t i = 0, line = 0; i < nest.count; i++, line = line + 1 == stride ? 0 : line + 1) {
            uint64_t value = 1000 * line + 100 * (i < stride) + random_between(0, 99);
            nest.values[i] = (int64_t)value;
            lowest = line == first ? smaller(lowest, value) : lowest;
            highest = line == first ? larger(highest, value) : highest;
        }
        struct series series = series_of(&nest);
        struct axis axis = {0, trips, stride};
        struct formula bounds =
            formula_space_bounds(&series, &(struct space){first, first + (trips - 1) * stride, false, 1, &axis, false});
        CU_ASSERT(bounds.type == FORMULA_BOUNDED && bounds.constant == (int64_t)lowest &&
                  bounds.highest == (int64_t)highest);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(nested_strides_get_their_formula),
                                        TEST(one_odd_value_is_never_glossed_over), TEST(a_stride_needs_three_values),
                                        TEST(bounds_leave_out_the_values_of_other_lines)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
