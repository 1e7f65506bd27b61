/* Guesses a formula one loop at a time, and keeps it only if it can be proved for the whole nest.
 *
 * One call in a nest of loops is recorded as a single loop, so a variable may have to be split into digits: i%8, i/8.
 */
#include "model/loops/formula.h"

enum { SAMPLES = 48 };

struct fit {
    const struct series *series;
    const struct space *space;
    struct formula formula;
    int64_t budget;
};

/* The values along one digit and the digits above it, with all other variables at zero. */
struct line {
    uint64_t level, divisor, count, stride;
};

static int64_t rise(const struct fit *fit, const struct line *line, uint64_t at)
{
    return wrapping_sub(series_at(fit->series, fit->space->first + at * line->stride), fit->formula.constant);
}

static bool is_straight(struct fit *fit, const struct line *line, uint64_t count, int64_t slope)
{
    if (rise(fit, line, count - 1) != wrapping_mul(slope, count - 1))
        return false;
    struct hypothesis hypothesis = {fit->space->first, fit->formula.constant, 1, {{count, line->stride, slope, NULL}}};
    return hypothesis_holds(fit->series, &hypothesis, &fit->budget);
}

/* How many leading values lie on a straight line. */
static uint64_t straight_count(struct fit *fit, const struct line *line, int64_t slope)
{
    if (is_straight(fit, line, line->count, slope))
        return line->count;
    uint64_t good = 2, bad = line->count;
    while (bad - good > 1) {
        uint64_t count = smaller(2 * good - 1, good + (bad - good) / 2);
        *(is_straight(fit, line, count, slope) ? &good : &bad) = count;
    }
    return good;
}

/* Samples whether each period repeats the first: exactly, or else shifted by a constant. */
static bool seems_to_repeat(const struct fit *fit, const struct line *line, uint64_t period, bool exactly)
{
    if (line->count < 2 * period)
        return false;
    uint64_t later = line->count - period;
    for (uint64_t i = 0; i < smaller(2 * SAMPLES, later); i++) {
        uint64_t at = i < SAMPLES ? period + i : line->count - 1 - (i - SAMPLES) * (later / (2 * SAMPLES));
        int64_t shift = exactly ? 0 : rise(fit, line, at - at % period);
        if (rise(fit, line, at) != wrapping_add(shift, rise(fit, line, at % period)))
            return false;
    }
    return true;
}

static uint64_t short_period(const struct fit *fit, const struct line *line, bool exactly)
{
    for (uint64_t period = 2; period <= LONGEST_TABLE; period++)
        if (seems_to_repeat(fit, line, period, exactly))
            return period;
    return 0;
}

/* Returns the radix of the line's lowest digit, or 0 if there seems to be no such digit. */
static uint64_t choose_radix(const struct fit *fit, const struct line *line, uint64_t straight)
{
    if (straight == line->count || (straight > 2 && seems_to_repeat(fit, line, straight, false)))
        return straight;
    uint64_t cycle = short_period(fit, line, true);
    if (cycle != 0)
        return cycle;
    if (line->count <= LONGEST_TABLE / 2)
        return line->count;
    cycle = short_period(fit, line, false);
    return cycle == 0 && line->count <= LONGEST_TABLE ? line->count : cycle;
}

static bool add_term(struct fit *fit, const struct line *line, uint64_t radix, bool straight)
{
    struct formula *formula = &fit->formula;
    int64_t scale = straight ? rise(fit, line, 1) : 0;
    if (straight && scale == 0)
        return true;
    if (formula->term_count == MOST_TERMS || (!straight && formula->table_size > 0))
        return false;
    uint64_t modulus = radix < line->count ? radix : 0;
    formula->terms[formula->term_count++] = (struct term){line->level, line->divisor, modulus, scale};
    for (; !straight && formula->table_size < radix; formula->table_size++)
        formula->table[formula->table_size] = rise(fit, line, formula->table_size);
    return true;
}

/* The digits of every axis, lowest first. The proof also needs the digits that have no term. */
struct digits {
    size_t count;
    struct digit items[MOST_AXES];
    uint64_t divisors[MOST_AXES];
    size_t ends[MOST_AXES + 1]; /* axis a has the digits from ends[a] to ends[a + 1] */
};

static bool guess_axis(struct fit *fit, const struct axis *axis, struct digits *digits)
{
    for (struct line line = {axis->level, 1, axis->count, axis->stride}; line.count > 1;) {
        int64_t slope = rise(fit, &line, 1);
        uint64_t straight = straight_count(fit, &line, slope), radix = choose_radix(fit, &line, straight);
        bool linear = radix <= straight;
        if (radix == 0 || digits->count == MOST_AXES)
            return false;
        struct line above = {line.level, line.divisor * radix, (line.count - 1) / radix + 1, line.stride * radix};
        if (!add_term(fit, &line, radix, linear))
            return false;
        digits->divisors[digits->count] = line.divisor;
        digits->items[digits->count++] =
            (struct digit){radix, line.stride, linear ? slope : 0, linear ? NULL : fit->formula.table};
        line = above;
    }
    return true;
}

/* Proves the guess for the axes from `axis` on. A trip count that is not a multiple of its digits' radixes is split
 * into one full range for each digit, highest first. */
static bool prove_from(struct fit *fit, const struct digits *digits, size_t axis, struct hypothesis hypothesis)
{
    if (axis == fit->space->axis_count)
        return hypothesis_holds(fit->series, &hypothesis, &fit->budget);
    uint64_t left = fit->space->axes[axis].count;
    for (size_t i = digits->ends[axis + 1]; left > 0 && i-- > digits->ends[axis];) {
        struct digit *digit = &hypothesis.digits[i];
        uint64_t whole = left / digits->divisors[i];
        digit->count = whole;
        if (whole > 0 && !prove_from(fit, digits, axis + 1, hypothesis))
            return false;
        left -= whole * digits->divisors[i];
        hypothesis.index += whole * digit->stride;
        hypothesis.value = wrapping_add(hypothesis.value, wrapping_mul(digit->scale, whole));
        digit->table = digit->table == NULL ? NULL : digit->table + whole;
        digit->count = 1;
    }
    return true;
}

static bool guess_and_prove(struct fit *fit)
{
    struct digits digits = {0};
    for (size_t axis = 0; axis < fit->space->axis_count; axis++) {
        if (!guess_axis(fit, &fit->space->axes[axis], &digits))
            return false;
        digits.ends[axis + 1] = digits.count;
    }
    struct hypothesis hypothesis = {fit->space->first, fit->formula.constant, digits.count, {{0}}};
    memcpy(hypothesis.digits, digits.items, sizeof hypothesis.digits);
    fit->budget = PROOF_BUDGET;
    return prove_from(fit, &digits, 0, hypothesis);
}

static bool fit_axes(const struct series *series, const struct space *space, struct formula *formula)
{
    struct fit fit = {series, space, {.constant = series_at(series, space->first)}, PROOF_BUDGET};
    if (space->axis_count > 0 && !guess_and_prove(&fit))
        return false;
    *formula = fit.formula;
    return formula->term_count == 0 || formula->terms[0].level != LEVEL_HIDDEN;
}

struct formula formula_fit_strides(const struct series *series, const struct space *space)
{
    struct formula formula = {.constant = series->first};
    if (series_is_constant(series) || (!space->is_range_only && fit_axes(series, space, &formula)))
        return formula;
    struct axis runs = {LEVEL_RUN, space->last - space->first + 1, 1};
    if (space->counts_runs &&
        fit_axes(series, &(struct space){space->first, space->last, false, 1, &runs, false}, &formula))
        return formula;
    return formula_space_bounds(series, space);
}

static uint64_t count_of_level(const struct space *space, uint64_t level)
{
    const struct axis *axis = space_axis(space, level);
    return axis != NULL ? axis->count : space->last - space->first + 1;
}

struct formula formula_fit(const struct series *series, const struct space *space)
{
    struct formula formula = formula_fit_strides(series, space), listed = formula;
    if (formula.term_count == 0 || formula.terms[0].level != formula.terms[formula.term_count - 1].level)
        return formula;
    uint64_t free_numbers = 1;
    for (const struct term *term = formula.terms; term < formula.terms + formula.term_count; term++)
        free_numbers += (term->scale != 0 ? 1 : formula.table_size - 1) + (term->modulus != 0 || term->divisor != 1);
    bool is_by_chance = count_of_level(space, formula.terms[0].level) <= free_numbers;
    return is_by_chance && formula_tabulate(&listed, space) ? listed : formula;
}

bool formula_tabulate(struct formula *formula, const struct space *space)
{
    if (formula->type != FORMULA_EXACT || formula->term_count == 0)
        return false;
    const struct term *lowest = formula->terms, *highest = lowest + formula->term_count - 1;
    if (lowest == highest && lowest->scale == 0)
        return true;
    uint64_t end = highest->modulus != 0 ? highest->divisor * highest->modulus : count_of_level(space, lowest->level);
    uint64_t size = (end - 1) / lowest->divisor + 1;
    if (lowest->level != highest->level || size > LONGEST_TABLE)
        return false;
    struct formula listed = {.constant = formula->constant, .term_count = 1, .table_size = size};
    listed.terms[0] = (struct term){lowest->level, lowest->divisor, highest->modulus != 0 ? size : 0, 0};
    for (uint64_t i = 0; i < size; i++) {
        for (const struct term *term = lowest; term <= highest; term++) {
            uint64_t digit = i * lowest->divisor / term->divisor;
            digit = term->modulus == 0 ? digit : digit % term->modulus;
            listed.table[i] = wrapping_add(listed.table[i],
                                           term->scale != 0 ? wrapping_mul(term->scale, digit) : formula->table[digit]);
        }
    }
    *formula = listed;
    return true;
}

size_t shortest_period(const int64_t *values, size_t count)
{
    for (size_t period = 1; 2 * period <= count; period++)
        if (memcmp(values, values + period, (count - period) * sizeof *values) == 0)
            return period;
    return count;
}

uint64_t period_along(const struct series *series, const struct space *space, uint64_t level)
{
    const struct axis *axis = space_axis(space, level);
    if (axis == NULL || axis->count <= 1)
        return 1;
    int64_t values[4 * LONGEST_EXCHANGE];
    size_t count = smaller(axis->count, COUNT_OF(values));
    for (size_t i = 0; i < count; i++)
        values[i] = series_at(series, space->first + i * axis->stride);
    uint64_t period = shortest_period(values, count);
    period = period > 0 && axis->count % period == 0 ? period : axis->count;
    if (period > LONGEST_EXCHANGE)
        return 0;
    struct hypothesis hypothesis = {.index = space->first};
    for (const struct axis *outer = space->axes; outer < axis; outer++)
        hypothesis.digits[hypothesis.digit_count++] = (struct digit){outer->count, outer->stride, 0, NULL};
    hypothesis.digits[hypothesis.digit_count++] = (struct digit){axis->count / period, axis->stride * period, 0, NULL};
    hypothesis.digits[hypothesis.digit_count++] = (struct digit){period, axis->stride, 0, values};
    int64_t budget = PROOF_BUDGET;
    return hypothesis_holds(series, &hypothesis, &budget) ? period : 0;
}
