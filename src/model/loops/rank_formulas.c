/* Combines the formulas of a cell over the ranks. Every fit is checked on every rank. */
#include "base/sort.h"
#include "model/loops/rank_fit.h"

#include <stdlib.h>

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

static int compare_boxes(const struct point *a, const struct point *b)
{
    return (a->box.lowest > b->box.lowest) - (a->box.lowest < b->box.lowest);
}

static int sort_by_box(const void *a, const void *b)
{
    return then_by_rank(compare_boxes(a, b), a, b);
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

typedef bool rank_fitter(const struct loops *, struct rank_formula *, const struct point *, size_t);

static bool fit_alternative(const struct loops *loops, rank_fitter *fit, struct alternative *alternative,
                            struct point *points, size_t count)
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
    bool fits = fit(loops, &alternative->constant, points, count);
    for (size_t term = 0; fits && term < formula->term_count; term++) {
        for (size_t i = 0; i < count; i++)
            points[i].value = points[i].sample->rest->terms[term].scale;
        fits = rank_fit_linear(loops, &alternative->scales[term], points, count);
    }
    return fits;
}

static bool add_alternative(struct loops *loops, rank_fitter *fit, struct vector *found, struct point *points,
                            size_t count)
{
    struct alternative alternative;
    if (!fit_alternative(loops, fit, &alternative, points, count))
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

static void forget_formulas(struct point *points, size_t count)
{
    static const struct formula UNKNOWN = {.type = FORMULA_UNKNOWN};
    static const struct sample NO_SAMPLE = {.rest = &UNKNOWN};
    for (size_t i = 0; i < count; i++)
        points[i].sample = &NO_SAMPLE;
}

static bool is_same_rank_formula(const struct rank_formula *a, const struct rank_formula *b)
{
    return a->form == b->form && a->constant == b->constant && a->scale == b->scale &&
           memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0;
}

/* Compares alternatives that are linear in the rank. */
static bool is_same_alternative(const struct alternative *a, const struct alternative *b)
{
    struct formula left = a->formula, right = b->formula;
    bool is_same = is_same_rank_formula(&a->constant, &b->constant);
    left.constant = right.constant = 0;
    for (size_t i = 0; i < MOST_TERMS; i++) {
        is_same &= is_same_rank_formula(&a->scales[i], &b->scales[i]);
        left.terms[i].scale = left.terms[i].scale != 0;
        right.terms[i].scale = right.terms[i].scale != 0;
    }
    return is_same && memcmp(&left, &right, sizeof left) == 0;
}

static int sort_ranks(const void *a, const void *b)
{
    return compare_numbers((uint64_t) * (const int64_t *)a, (uint64_t) * (const int64_t *)b);
}

/* Joins the last alternative to an equal one, if that is among the first few from `first` on. */
static void join_last(struct loops *loops, struct vector *found, size_t first)
{
    enum { MOST_COMPARED = 16, MOST_JOINED_RANKS = 4096 };
    struct alternative *items = VECTOR_ITEMS(&loops->scratch, found, struct alternative),
                       *last = items + found->count - 1;
    for (struct alternative *one = items + first; one < last && one < items + first + MOST_COMPARED; one++) {
        if (one->rank_count > MOST_JOINED_RANKS || !is_same_alternative(one, last))
            continue;
        int64_t *ranks = ARENA_NEW(&loops->scratch, int64_t, one->rank_count + last->rank_count);
        memcpy(ranks, one->ranks, one->rank_count * sizeof *ranks);
        memcpy(ranks + one->rank_count, last->ranks, last->rank_count * sizeof *ranks);
        one->rank_count += last->rank_count;
        qsort(one->ranks = ranks, one->rank_count, sizeof *ranks, sort_ranks);
        found->count--;
        return;
    }
}

/* Gives each box whose samples differ an alternative of its own. Returns how many other points it has moved to the
 * front. */
static size_t add_uneven_boxes(struct loops *loops, struct vector *found, struct point *points, size_t count)
{
    size_t kept = 0, first = found->count;
    qsort(points, count, sizeof *points, sort_by_box);
    for (size_t at = 0, alike; at < count; at += alike) {
        struct point *box = points + at;
        alike = count_alike(box, count - at, compare_boxes);
        if (count_alike(box, alike, compare_formulas) < alike) {
            if (add_alternative(loops, rank_fit_linear, found, box, alike)) {
                join_last(loops, found, first);
                continue;
            }
            forget_formulas(box, alike);
        }
        memmove(points + kept, box, alike * sizeof *box);
        kept += alike;
    }
    return kept;
}

/* Fits two lines, as when the first ranks share the remainder of a division. */
static bool add_two_lines(struct loops *loops, struct vector *found, struct point *points, size_t count)
{
    enum { FEWEST = 3 };
    struct alternative trial;
    if (count < 2 * FEWEST)
        return false;
    size_t longest =
        FIRST_INDEX_WHERE(i, FEWEST, count - FEWEST + 1, !fit_alternative(loops, rank_fit_linear, &trial, points, i)) -
        1;
    size_t first = 0;
    /* The cut may not go through a box. */
    for (int64_t i = 0, highest = 0; i < (int64_t)longest; i++) {
        highest = points[i].box.highest > highest ? points[i].box.highest : highest;
        first = highest == points[i].rank ? (size_t)i + 1 : first;
    }
    if (first < FEWEST || !add_alternative(loops, rank_fit_linear, found, points, first))
        return false;
    if (add_alternative(loops, rank_fit_linear, found, points + first, count - first))
        return true;
    found->count--;
    return false;
}

static bool is_alone(const struct point *point)
{
    return point->box.lowest == point->box.highest;
}

/* Fits the ranks that share a shape. If that fails, tries without the first or last rank, which programs often treat
 * specially, then a list or two lines, and then groups equal formulas. */
static void add_shape(struct loops *loops, struct vector *found, struct point *points, size_t count)
{
    if (add_alternative(loops, rank_fit, found, points, count))
        return;
    if (count > 4 && is_alone(points) && add_alternative(loops, rank_fit, found, points + 1, count - 1)) {
        count = 1;
    } else if (count > 4 && is_alone(points + count - 1) &&
               add_alternative(loops, rank_fit, found, points, count - 1)) {
        points += count - 1;
        count = 1;
    } else if (add_alternative(loops, rank_fit_list, found, points, count) ||
               add_two_lines(loops, found, points, count)) {
        return;
    }
    if (loops->boxes.is_sampled)
        count = add_uneven_boxes(loops, found, points, count);
    qsort(points, count, sizeof *points, sort_by_formula);
    for (size_t alike; count > 0; points += alike, count -= alike) {
        alike = count_alike(points, count, compare_formulas);
        add_alternative(loops, rank_fit_linear, found, points, alike);
    }
}

/* The samples of a box say something about its other ranks only if they all have one formula. */
static void forget_mixed_boxes(struct point *points, size_t count)
{
    qsort(points, count, sizeof *points, sort_by_box);
    for (size_t alike; count > 0; points += alike, count -= alike) {
        alike = count_alike(points, count, compare_boxes);
        if (count_alike(points, alike, compare_shapes) < alike)
            forget_formulas(points, alike);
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
            points[count] = (struct point){ranks[count], 0, &samples[i], rank_box_of(&loops->boxes, ranks[count])};
    if (loops->boxes.is_sampled)
        forget_mixed_boxes(points, count);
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

const struct cell *cell_starts(struct loops *loops, const struct cell *cell)
{
    const struct sample *samples = cell_samples(loops, cell);
    if (samples->rest->type != FORMULA_EXACT || samples->rest->term_count == 0 || samples->rest->table_size > 0)
        return NULL;
    for (size_t i = 1; i < cell->samples.count; i++)
        if (samples[i].rest != samples->rest)
            return NULL;
    struct cell *starts = arena_copy(loops->cells, cell, sizeof *cell);
    starts->samples.items = arena_copy(loops->cells, samples, cell->samples.count * sizeof *samples);
    for (size_t i = 0; i < cell->samples.count; i++)
        starts->samples.items[i].rest = &FORMULA_ZERO;
    return starts;
}
