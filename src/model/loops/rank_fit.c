#include "model/loops/rank_fit.h"

#include "base/sort.h"

enum { LARGEST_DIVISOR = 4096 };

static int64_t rank_formula_at(const struct rank_formula *formula, int64_t rank)
{
    int64_t base = rank, remainder = 0, constant = formula->constant;
    if (formula->form == RANK_QUOTIENT) {
        base = rank / formula->divisor;
        remainder = rank % formula->divisor;
    } else if (formula->form == RANK_CUBE) {
        base = rank / formula->divisor % formula->rows;
        remainder = rank % formula->divisor;
        constant = wrapping_add(
            constant, wrapping_mul(formula->plane_scale, (uint64_t)(rank / formula->divisor / formula->rows)));
    } else if (formula->form == RANK_ROTATED) {
        base = (rank + formula->divisor) % formula->rows;
    }
    return wrapping_add(wrapping_add(constant, wrapping_mul(formula->scale, (uint64_t)base)),
                        wrapping_mul(formula->remainder_scale, (uint64_t)remainder));
}

static bool has_spare_points(const struct rank_formula *formula, size_t count)
{
    size_t varying = (size_t)(formula->scale != 0) + (formula->remainder_scale != 0) + (formula->plane_scale != 0);
    for (int axis = 0; axis < RONDO_AXES; axis++)
        varying += formula->numbers[axis] != 0 && formula->numbers[axis] != 1;
    size_t divisors = formula->form == RANK_CUBE ? 2 : formula->divisor != 0;
    /* A constant that is zero is no free number, as in 4096*rank. Nor is the scale of x - 1. */
    return varying == 0 || count > varying + divisors + (formula->constant != 0);
}

/* A formula holds for the like ranks only if it is linear among them. */
static bool is_linear_in_box(const struct rank_formula *formula, struct box box)
{
    if (formula->form == RANK_ROTATED)
        return (box.lowest + formula->divisor) / formula->rows == (box.highest + formula->divisor) / formula->rows;
    return formula->form == RANK_ITSELF || box.lowest / formula->divisor == box.highest / formula->divisor;
}

/* Sets the constant from the first point, and checks the others. */
static bool passes_through(struct rank_formula *formula, const struct point *points, size_t count)
{
    formula->constant = 0;
    formula->constant = wrapping_sub(points[0].value, rank_formula_at(formula, points[0].rank));
    for (size_t i = 0; i < count; i++)
        if (rank_formula_at(formula, points[i].rank) != points[i].value || !is_linear_in_box(formula, points[i].box))
            return false;
    return has_spare_points(formula, count);
}

static __int128 rise(const struct point *from, const struct point *to)
{
    return (__int128)to->value - from->value;
}

static int64_t slope(const struct point *from)
{
    return (int64_t)(rise(from, from + 1) / (from[1].rank - from->rank));
}

static bool fit_line(struct rank_formula *formula, const struct point *points, size_t count)
{
    *formula = (struct rank_formula){.form = RANK_ITSELF, .scale = count > 1 ? slope(points) : 0};
    return passes_through(formula, points, count);
}

/* Solves for both scales from the first points that tell them apart. If none do, tries the quotient alone. */
static bool fit_quotient(struct rank_formula *formula, const struct point *points, size_t count, int64_t divisor)
{
    int64_t quotient = points[0].rank / divisor, remainder = points[0].rank % divisor;
    int64_t q1 = points[1].rank / divisor - quotient, r1 = points[1].rank % divisor - remainder;
    for (const struct point *point = points + 2; point < points + count; point++) {
        int64_t q2 = point->rank / divisor - quotient, r2 = point->rank % divisor - remainder;
        int64_t determinant = q1 * r2 - q2 * r1;
        if (determinant == 0)
            continue;
        *formula = (struct rank_formula){.form = RANK_QUOTIENT, .divisor = divisor};
        formula->scale = (int64_t)((rise(points, points + 1) * r2 - rise(points, point) * r1) / determinant);
        formula->remainder_scale = (int64_t)((rise(points, point) * q1 - rise(points, points + 1) * q2) / determinant);
        return passes_through(formula, points, count);
    }
    *formula = (struct rank_formula){.form = RANK_QUOTIENT, .divisor = divisor};
    formula->scale = q1 == 0 ? 0 : (int64_t)(rise(points, points + 1) / q1);
    return passes_through(formula, points, count);
}

/* Returns the first of the ranks 0, stride, 2 * stride... whose value leaves their line, or 0. Sets the line's slope.
 */
static int64_t first_bend(const struct point *points, size_t count, int64_t stride, int64_t *slope)
{
    for (const struct point *point = points + 1; point < points + count; point++) {
        if (point->rank == stride)
            *slope = (int64_t)rise(points, point);
        else if (point->rank % stride == 0 && rise(points, point) != (__int128)*slope * (point->rank / stride))
            return point->rank;
    }
    return 0;
}

/* Fits ranks that form a three-dimensional grid, which the peers need not show. */
static bool fit_cube(struct rank_formula *formula, const struct point *points, size_t count)
{
    *formula = (struct rank_formula){.form = RANK_CUBE};
    int64_t row = points[0].rank == 0 ? first_bend(points, count, 1, &formula->remainder_scale) : 0;
    int64_t plane = row == 0 ? 0 : first_bend(points, count, row, &formula->scale);
    if (plane == 0 || first_bend(points, count, plane, &formula->plane_scale) != 0)
        return false;
    formula->divisor = row;
    formula->rows = plane / row;
    return passes_through(formula, points, count);
}

/* Takes the slope along an axis from any two points that differ only in that coordinate. */
static int64_t slope_along(const rondo_grid *grid, const struct point *points, size_t count, int axis)
{
    int64_t stride = grid_stride(grid, axis);
    for (const struct point *from = points; grid->sizes[axis] > 1 && from < points + count; from++) {
        int64_t last = from->rank + (grid->sizes[axis] - 1 - grid_coordinate(grid, from->rank, axis)) * stride;
        const int64_t targets[] = {from->rank + stride, last};
        for (size_t t = 0; from->rank < last && t < COUNT_OF(targets); t++) {
            size_t to = FIRST_INDEX_WHERE(i, 0, count, points[i].rank >= targets[t]);
            if (to < count && points[to].rank == targets[t])
                return (int64_t)(rise(from, &points[to]) / ((targets[t] - from->rank) / stride));
        }
    }
    return 0;
}

/* Counts the different values, up to a limit. */
static size_t distinct_values(const struct point *points, size_t count)
{
    int64_t values[MOST_LISTED_RANKS];
    size_t distinct = 0;
    for (size_t i = 0; i < count && distinct < COUNT_OF(values); i++) {
        size_t at = 0;
        while (at < distinct && values[at] != points[i].value)
            at++;
        values[at] = points[i].value;
        distinct += at == distinct;
    }
    return distinct;
}

static bool fit_grid(const rondo_grid *grid, struct rank_formula *formula, const struct point *points, size_t count)
{
    *formula = (struct rank_formula){.form = RANK_GRID};
    for (int axis = 0; axis < grid->dimensions; axis++)
        formula->numbers[axis] = slope_along(grid, points, count, axis);
    for (size_t i = 0; i < count; i++) {
        int64_t rest = points[i].value;
        for (int axis = 0; axis < grid->dimensions; axis++)
            rest = wrapping_sub(
                rest, wrapping_mul(formula->numbers[axis], (uint64_t)grid_coordinate(grid, points[i].rank, axis)));
        if (i > 0 && rest != formula->constant)
            return false;
        formula->constant = rest;
    }
    /* All ranks with one x are only one point of a formula in x. */
    return has_spare_points(formula, distinct_values(points, count));
}

/* Fits (rank + k) % size. The values wrap around where they first leave their line. */
static bool fit_rotation(struct rank_formula *formula, const struct point *points, size_t count, int64_t size)
{
    int64_t scale = slope(points) == slope(points + 1) ? slope(points) : slope(points + count - 2);
    scale = slope(points) == slope(points + 2) ? slope(points) : scale;
    size_t at = 0;
    while (at + 2 < count && slope(points + at) == scale)
        at++;
    *formula = (struct rank_formula){
        .form = RANK_ROTATED, .scale = scale, .divisor = size - points[at + 1].rank, .rows = size};
    return passes_through(formula, points, count);
}

bool rank_fit_linear(const struct loops *loops, struct rank_formula *formula, const struct point *points, size_t count)
{
    return fit_line(formula, points, count) ||
           (loops->grid.dimensions > 1 && fit_grid(&loops->grid, formula, points, count));
}

bool rank_fit(const struct loops *loops, struct rank_formula *formula, const struct point *points, size_t count)
{
    if (rank_fit_linear(loops, formula, points, count))
        return true;
    /* Three points fit the other forms by chance. In a grid, so do the few values that tell its borders apart. */
    if (count <= 3 ||
        (loops->grid.dimensions > 0 && distinct_values(points, count) <= (size_t)loops->grid.dimensions + 1))
        return false;
    for (int64_t divisor = 2; divisor <= LARGEST_DIVISOR && 2 * divisor <= points[count - 1].rank + 1; divisor++)
        if (fit_quotient(formula, points, count, divisor))
            return true;
    return fit_rotation(formula, points, count, loops->trace->info.ranks) || fit_cube(formula, points, count);
}

bool rank_fit_list(const struct loops *loops, struct rank_formula *formula, const struct point *points, size_t count)
{
    if (count > MOST_LISTED_RANKS || points[count - 1].rank != (int64_t)count - 1 || loops->boxes.is_sampled)
        return false;
    *formula = (struct rank_formula){.form = RANK_LISTED, .rows = (int64_t)count};
    for (size_t i = 0; i < count; i++)
        formula->numbers[i] = points[i].value;
    return 2 * distinct_values(points, count) > count;
}
