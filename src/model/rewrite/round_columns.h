/* Columns that a visitor of round_walk.h writes. What it appends during a weighted round is appended for each of the
 * rounds that this stands for. */
#pragma once

#include "compress/column.h"
#include "model/rewrite/round_walk.h"

/* A zeroed column is empty. */
struct round_column {
    struct column done; /* the values before the outermost weighted round */
    struct vector steps;
    uint64_t length; /* of the steps */
    size_t level, sealed;
    int64_t last;
};

/* Start with `{.arena = arena}`. */
struct round_columns {
    struct arena *arena;
    struct vector open[ROUND_LEVELS]; /* by level: the columns that the round has written, and where it began */
};

void round_column_put(struct round_columns *columns, const struct round_walk *walk, struct round_column *column,
                      int64_t value);
/* Call this from the walk's `end_rounds`. */
void round_columns_repeat(struct round_columns *columns, const struct round_walk *walk, uint64_t rounds);
