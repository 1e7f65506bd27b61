/* Combines the formulas of a cell over the ranks. Every fit is checked on every rank. */
#include "model/loops/loop_tree.h"

#include <stdlib.h>

enum { LARGEST_DIVISOR = 4096 };

struct point {
    int64_t rank, value;
    const struct sample *sample;
};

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

/* Sets the constant from the first point, and checks the others. */
static bool passes_through(struct rank_formula *formula, const struct point *points, size_t count)
{
    formula->constant = 0;
    formula->constant = wrapping_sub(points[0].value, rank_formula_at(formula, points[0].rank));
    for (size_t i = 1; i < count; i++)
        if (rank_formula_at(formula, points[i].rank) != points[i].value)
            return false;
    return true;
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

/* How many of the points 0, stride, 2 * stride... lie on a line. */
static size_t straight_points(const struct point *points, size_t count, size_t stride)
{
    size_t straight = 2;
    while (straight * stride < count &&
           rise(points + (straight - 1) * stride, points + straight * stride) == rise(points, points + stride))
        straight++;
    return straight;
}

/* Fits ranks that form a three-dimensional grid. */
static bool fit_cube(struct rank_formula *formula, const struct point *points, size_t count)
{
    size_t row = straight_points(points, count, 1);
    size_t plane = 4 * row <= count ? row * straight_points(points, count, row) : count;
    if (2 * plane > count)
        return false;
    *formula = (struct rank_formula){.form = RANK_CUBE, .divisor = (int64_t)row, .rows = (int64_t)(plane / row)};
    formula->remainder_scale = (int64_t)rise(points, points + 1);
    formula->scale = (int64_t)rise(points, points + row);
    formula->plane_scale = (int64_t)rise(points, points + plane);
    return passes_through(formula, points, count);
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

static bool fit_points(struct rank_formula *formula, const struct point *points, size_t count, int64_t size)
{
    if (fit_line(formula, points, count))
        return true;
    /* Three points fit the other forms by chance. */
    if (count <= 3)
        return false;
    for (int64_t divisor = 2; divisor <= LARGEST_DIVISOR && 2 * divisor <= points[count - 1].rank + 1; divisor++)
        if (fit_quotient(formula, points, count, divisor))
            return true;
    return fit_rotation(formula, points, count, size) || fit_cube(formula, points, count);
}

/* Returns a formula without the numbers that may depend on the rank. */
static struct formula shape_of(const struct sample *sample)
{
    struct formula shape = *sample->rest;
    shape.constant = shape.type == FORMULA_CODES ? sample->constant : 0;
    shape.highest = 0;
    for (size_t i = 0; i < shape.term_count; i++)
        shape.terms[i].scale = shape.terms[i].scale != 0;
    return shape;
}

static int compare_shapes(const struct point *a, const struct point *b)
{
    if (a->sample->rest == b->sample->rest && a->sample->rest->type != FORMULA_CODES)
        return 0;
    struct formula left = shape_of(a->sample), right = shape_of(b->sample);
    return memcmp(&left, &right, sizeof left);
}

static int compare_formulas(const struct point *a, const struct point *b)
{
    if (a->sample->constant != b->sample->constant)
        return a->sample->constant < b->sample->constant ? -1 : 1;
    return a->sample->rest == b->sample->rest ? 0 : memcmp(a->sample->rest, b->sample->rest, sizeof(struct formula));
}

static int then_by_rank(int order, const struct point *a, const struct point *b)
{
    return order != 0 ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static int sort_by_shape(const void *a, const void *b)
{
    return then_by_rank(compare_shapes(a, b), a, b);
}

static int sort_by_formula(const void *a, const void *b)
{
    return then_by_rank(compare_formulas(a, b), a, b);
}

static int sort_by_first_rank(const void *left, const void *right)
{
    const struct alternative *a = left, *b = right;
    return (a->ranks[0] > b->ranks[0]) - (a->ranks[0] < b->ranks[0]);
}

static struct alternative alternative_of(const struct sample *sample)
{
    struct alternative alternative = {.formula = *sample->rest, .constant.constant = sample->constant};
    alternative.formula.constant = sample->constant;
    for (size_t i = 0; i < alternative.formula.term_count; i++)
        alternative.scales[i].constant = alternative.formula.terms[i].scale;
    return alternative;
}

static bool fit_alternative(struct alternative *alternative, struct point *points, size_t count, int64_t size)
{
    struct formula *formula = &alternative->formula;
    *alternative = alternative_of(points[0].sample);
    for (size_t i = 0; i < count; i++) {
        int64_t highest = points[i].sample->rest->highest;
        points[i].value = points[i].sample->constant;
        formula->constant = points[i].value < formula->constant ? points[i].value : formula->constant;
        formula->highest = highest > formula->highest ? highest : formula->highest;
    }
    if (formula->type != FORMULA_EXACT)
        return true;
    bool fits = fit_points(&alternative->constant, points, count, size);
    for (size_t term = 0; fits && term < formula->term_count; term++) {
        for (size_t i = 0; i < count; i++)
            points[i].value = points[i].sample->rest->terms[term].scale;
        fits = fit_line(&alternative->scales[term], points, count);
    }
    return fits;
}

static bool add_alternative(struct loops *loops, struct vector *found, struct point *points, size_t count)
{
    struct alternative alternative;
    if (!fit_alternative(&alternative, points, count, loops->trace->info.ranks))
        return false;
    alternative.rank_count = count;
    alternative.ranks = ARENA_NEW(&loops->scratch, int64_t, count);
    for (size_t i = 0; i < count; i++)
        alternative.ranks[i] = points[i].rank;
    *VECTOR_PUSH(&loops->scratch, found, struct alternative) = alternative;
    return true;
}

static size_t count_alike(const struct point *points, size_t count,
                          int compare(const struct point *, const struct point *))
{
    size_t alike = 1;
    while (alike < count && compare(points, points + alike) == 0)
        alike++;
    return alike;
}

/* Fits the ranks that share a shape. If that fails, tries without the first or last rank, which programs often treat
 * specially, and then groups equal formulas. */
static void add_shape(struct loops *loops, struct vector *found, struct point *points, size_t count)
{
    if (add_alternative(loops, found, points, count))
        return;
    if (count > 4 && add_alternative(loops, found, points + 1, count - 1)) {
        count = 1;
    } else if (count > 4 && add_alternative(loops, found, points, count - 1)) {
        points += count - 1;
        count = 1;
    }
    qsort(points, count, sizeof *points, sort_by_formula);
    for (size_t alike; count > 0; points += alike, count -= alike) {
        alike = count_alike(points, count, compare_formulas);
        add_alternative(loops, found, points, alike);
    }
}

int64_t *cell_ranks(struct loops *loops, const struct rank_group *group, const struct cell *cell)
{
    const int64_t *members = VECTOR_ITEMS(&loops->arena, &group->ranks, int64_t);
    const struct sample *samples = cell_samples(loops, cell);
    int64_t *ranks = ARENA_NEW(&loops->scratch, int64_t, cell->member_count), *next = ranks;
    for (size_t i = 0; i < cell->samples.count; next += samples[i++].count)
        memcpy(next, members + samples[i].first, samples[i].count * sizeof *ranks);
    return ranks;
}

struct alternatives cell_alternatives(struct loops *loops, const struct rank_group *group, const struct cell *cell)
{
    const struct sample *samples = cell_samples(loops, cell);
    if (cell->samples.count == 1) {
        struct alternative only = alternative_of(samples);
        return (struct alternatives){1, arena_copy(&loops->scratch, &only, sizeof only)};
    }
    const int64_t *ranks = cell_ranks(loops, group, cell);
    struct point *points = ARENA_NEW(&loops->scratch, struct point, cell->member_count);
    size_t count = 0;
    for (size_t i = 0; i < cell->samples.count; i++)
        for (size_t end = count + samples[i].count; count < end; count++)
            points[count] = (struct point){ranks[count], 0, &samples[i]};
    qsort(points, count, sizeof *points, sort_by_shape);
    struct vector found = {0};
    for (size_t alike; count > 0; points += alike, count -= alike) {
        alike = count_alike(points, count, compare_shapes);
        add_shape(loops, &found, points, alike);
    }
    struct alternatives result = {found.count, VECTOR_ITEMS(&loops->scratch, &found, struct alternative)};
    qsort(result.items, result.count, sizeof *result.items, sort_by_first_rank);
    return result;
}
