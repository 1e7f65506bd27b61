/* Formulas for the values that a series takes as loops run.
 *
 * A formula is guessed from a few values and then proved for all of them from the structure of the series, with bounded
 * work. What cannot be proved is reported as varying. */
#pragma once

#include "compress/series.h"

enum {
    LOOP_LEVELS = 56,
    LEVEL_RUN = LOOP_LEVELS, /* counts the runs of a line whose loops have varying trip counts */
    LEVEL_ITEM,              /* counts the items of an array */
    MOST_AXES = 64,
    MOST_TERMS = 6,
    LONGEST_TABLE = 16,
};

struct axis {
    uint64_t level, count, stride;
};

/* The indexes of a series that one line reads: first + the sum of stride * variable over the axes, outermost first. */
struct space {
    uint64_t first, last;
    bool is_vague; /* only known to lie from first to last; no axes */
    size_t axis_count;
    struct axis *axes;
};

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
    FORMULA_CODES, /* exact, and a constant or a table of values that are names and not quantities */
};

/* Unused members are zero and there is no padding, so formulas compare as bytes. */
struct formula {
    int64_t constant;
    uint64_t type, term_count, table_size;
    int64_t highest;
    struct term terms[MOST_TERMS]; /* at most one has a table */
    int64_t table[LONGEST_TABLE];  /* starts with 0 */
};

static inline bool formula_is_constant(const struct formula *formula)
{
    return formula->type == FORMULA_EXACT && formula->term_count == 0;
}

/* A digit of a loop variable: its effect on the index, and on the value that a formula claims. */
struct digit {
    uint64_t count, stride;
    int64_t scale;
    const int64_t *table; /* added to the value too, unless NULL */
};

struct claim {
    uint64_t index;
    int64_t value; /* at `index`, tables aside */
    size_t digit_count;
    struct digit digits[MOST_AXES];
};

/* Whether the claim holds for every value of its digits. False too once the budget of steps is spent. */
bool claim_holds(const struct series *series, const struct claim *claim, int64_t *budget);
/* A constant, or the least and greatest of the values from index `first` to `last`. */
struct formula formula_bounds(const struct series *series, uint64_t first, uint64_t last);
struct formula formula_fit(const struct series *series, const struct space *space);
/* Turns a formula of one digit with few values into a table. False if it is of another form. */
bool formula_tabulate(struct formula *formula, const struct space *space);
