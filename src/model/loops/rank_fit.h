/* Fits a number as a function of the rank. A formula must hold on every point, and needs more points than it has free
 * numbers. */
#pragma once

#include "model/loops/loop_tree.h"

struct point {
    int64_t rank, value;
    const struct sample *sample;
    struct box box; /* of the ranks that are like it */
};

/* The points are in order of rank. The first function tries only the rank itself and the coordinates. */
bool rank_fit_linear(const struct loops *loops, struct rank_formula *formula, const struct point *points, size_t count);
bool rank_fit(const struct loops *loops, struct rank_formula *formula, const struct point *points, size_t count);
/* Lists the values of the first few ranks, unless most are equal. */
bool rank_fit_list(const struct loops *loops, struct rank_formula *formula, const struct point *points, size_t count);
