/* Fits formulas, such as 4096*i + 8, to the values that a series (one stored column) takes as its loops run.
 *
 * A formula is guessed from a few values, and then proved for all values from the structure of the series, with bounded
 * work. A value that has no proved formula is reported as varying. */
#pragma once

#include "compress/series.h"
#include "rondo/model.h"

enum {
    LOOP_LEVELS = RONDO_LEVELS,
    LEVEL_RUN = LOOP_LEVELS, /* a variable that counts a line's runs, where its loops have varying trip counts */
    LEVEL_ITEM,              /* a variable that counts the items of an array */
    LEVEL_HIDDEN,            /* a variable that a formula may not use */
    MOST_AXES = 64,
    MOST_TERMS = 6,
    LONGEST_TABLE = 16,
    LONGEST_EXCHANGE = 64, /* the longest period that period_along() finds */
    PROOF_BUDGET = 1 << 15,
};

/* One loop variable: its nesting level, its trip count, and how far it moves the index into the series. */
struct axis {
    uint64_t level, count, stride;
};

/* The indexes of a series that one line reads: first + the sum of stride * variable over the axes, outermost first. */
struct space {
    uint64_t first, last;
    bool is_range_only; /* the indexes are only known to lie from first to last, and there are no axes */
    size_t axis_count;
    struct axis *axes;
    bool counts_runs; /* the line reads every index from first to last, so LEVEL_RUN may replace the axes */
};

/* Returns NULL if the space has no such axis. */
static inline const struct axis *space_axis(const struct space *space, uint64_t level)
{
    for (size_t i = 0; i < space->axis_count; i++)
        if (space->axes[i].level == level)
            return &space->axes[i];
    return NULL;
}

/* scale * digit, or table[digit] if the scale is 0, where digit = variable / divisor % modulus. */
struct term {
    uint64_t level, divisor;
    uint64_t modulus; /* 0 if the digit never reaches it */
    int64_t scale;
};

enum formula_type {
    FORMULA_EXACT,   /* constant + terms */
    FORMULA_BOUNDED, /* from constant to highest */
    FORMULA_UNKNOWN,
    FORMULA_CODES, /* an exact constant or table, whose values are codes for names and not quantities */
};

/* Unused members are zero and there is no padding, so formulas compare as bytes. */
struct formula {
    int64_t constant;
    uint64_t type, term_count, table_size;
    int64_t highest;
    struct term terms[MOST_TERMS]; /* at most one has a table */
    int64_t table[LONGEST_TABLE];  /* starts with 0 */
};

extern const struct formula FORMULA_ZERO;

static inline bool formula_is_constant(const struct formula *formula)
{
    return formula->type == FORMULA_EXACT && formula->term_count == 0;
}

/* A digit of a loop variable, such as i%8 or i/8: its effect on the index, and on the predicted value. */
struct digit {
    uint64_t count, stride;
    int64_t scale;
    const int64_t *table; /* added to the value too, unless NULL */
};

/* A guess at the values of a series, over all combinations of some digits. */
struct hypothesis {
    uint64_t index;
    int64_t value; /* at `index`, not counting tables */
    size_t digit_count;
    struct digit digits[MOST_AXES];
};

/* Returns whether the guess is right for every value of its digits. Returns false too if the budget runs out. */
bool hypothesis_holds(const struct series *series, const struct hypothesis *hypothesis, int64_t *budget);
/* Returns a constant, or the least and greatest of the values from index `first` to `last`. */
struct formula formula_bounds(const struct series *series, uint64_t first, uint64_t last);
/* The same for the values of a space. If those are too many to read, the bounds cover the values between them too. */
struct formula formula_space_bounds(const struct series *series, const struct space *space);
/* Values that a formula with as many free numbers would fit by chance are returned as a table. */
struct formula formula_fit(const struct series *series, const struct space *space);
/* Like formula_fit(), but keeps a stride that only two values show. */
struct formula formula_fit_strides(const struct series *series, const struct space *space);
/* Turns a formula of one variable with few values into a table. Returns false for any other formula. */
bool formula_tabulate(struct formula *formula, const struct space *space);
/* Returns the least period after which the values repeat at least once, or else `count`. */
size_t shortest_period(const int64_t *values, size_t count);
/* Returns after how many trips of the loop at `level` the values repeat, or 0 if they depend on an outer loop too. The
 * result divides the trip count. */
uint64_t period_along(const struct series *series, const struct space *space, uint64_t level);

/* Returns a period of a loop that has both of these. */
static inline uint64_t common_period(uint64_t a, uint64_t b, uint64_t trips)
{
    return a % b == 0 ? a : b % a == 0 ? b : trips;
}
