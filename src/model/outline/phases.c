/* Finds the phases of a stream: stretches of its top level that mostly use call sites of their own.
 *
 * A cut inside a loop has nearly all of the loop's tokens on both sides, however badly the loop has folded. A cut
 * between two phases has only the tokens that they share. */
#include "base/sort.h"
#include "model/outline/outline.h"

#include <stdlib.h>

static const double MOST_SHARED = 0.4;  /* of the tokens on the side that has fewer */
static const double LEAST_SHARE = 0.02; /* of the stream's cost, on either side */

struct phase_range {
    size_t first, end;
    double cost;
    size_t cut; /* the best one, or 0 */
    double shared, cost_before_cut;
};

/* The first and last item of a range in which a symbol occurs. */
struct span {
    size_t first, last;
};

struct search {
    struct profile *profile;
    struct span *spans; /* by the order of symbols */
    float *costs;       /* by item of the root, with the computation before it */
    size_t *starts, *stops;
    double least_cost;
};

static void widen(struct span *span, struct span more)
{
    *span = (struct span){smaller(span->first, more.first), larger(span->last, more.last)};
}

static int ascending(const void *left, const void *right)
{
    return compare_numbers(*(const size_t *)left, *(const size_t *)right);
}

/* Fills `starts` and `stops` with the sorted ends of the tokens' spans, and returns the number of tokens. */
static size_t find_spans(struct search *search, const struct phase_range *range)
{
    const struct profile *profile = search->profile;
    size_t count = 0;
    for (size_t i = 0; i < profile->symbol_count; i++)
        search->spans[i] = (struct span){SIZE_MAX, 0};
    for (size_t i = range->first; i < range->end; i++)
        widen(&search->spans[profile_symbol(profile, profile->root->refs[i])->order], (struct span){i, i});
    for (size_t i = 0; i < profile->symbol_count; i++) {
        const struct symbol_profile *symbol = profile->symbols[i];
        const struct entity *entity = &profile->view->trace->calls.entities[symbol->entity];
        struct span span = search->spans[symbol->order];
        for (size_t r = 0; !symbol->is_token && r < entity->ref_count; r++)
            widen(&search->spans[profile_symbol(profile, entity->refs[r])->order], span);
        if (symbol->is_outer && span.first != SIZE_MAX) {
            search->starts[count] = span.first;
            search->stops[count++] = span.last;
        }
    }
    qsort(search->starts, count, sizeof(size_t), ascending);
    qsort(search->stops, count, sizeof(size_t), ascending);
    return count;
}

static void find_cut(struct search *search, struct phase_range *range)
{
    size_t tokens = find_spans(search, range), started = 0, stopped = 0;
    double before = 0;
    range->cut = 0;
    range->shared = MOST_SHARED;
    for (size_t cut = range->first + 1; cut < range->end; cut++) {
        before += search->costs[cut - 1];
        while (started < tokens && search->starts[started] < cut)
            started++;
        while (stopped < tokens && search->stops[stopped] < cut)
            stopped++;
        if (before < search->least_cost || range->cost - before < search->least_cost)
            continue;
        double shared = (double)(started - stopped + 1) / (double)(smaller(started, tokens - stopped) + 1);
        if (shared < range->shared)
            *range = (struct phase_range){range->first, range->end, range->cost, cut, shared, before};
    }
}

static double find_costs(struct search *search)
{
    struct profile *profile = search->profile;
    struct series_reader counts;
    const struct symbol_profile *previous = NULL;
    double all = 0;
    series_read(&profile->view->arena, &profile->root_counts, &counts);
    for (size_t i = 0; i < profile->root->ref_count; i++) {
        const struct symbol_profile *symbol = profile_symbol(profile, profile->root->refs[i]);
        double runs = (double)series_next(&counts);
        if (runs <= 0)
            continue;
        search->costs[i] = (float)(profile_loop_cost(profile, symbol, runs, 1) +
                                   (previous == NULL ? 0 : profile_gap(profile, previous, symbol)));
        all += search->costs[i];
        previous = symbol->last.count > 0 ? symbol : previous;
    }
    return all;
}

size_t find_phases(struct profile *profile, size_t ends[MOST_PHASES])
{
    struct arena *arena = &profile->view->arena;
    struct search search = {profile,
                            ARENA_NEW(arena, struct span, profile->symbol_count),
                            ARENA_NEW(arena, float, profile->root->ref_count),
                            ARENA_NEW(arena, size_t, profile->symbol_count),
                            ARENA_NEW(arena, size_t, profile->symbol_count),
                            0};
    struct phase_range ranges[MOST_PHASES] = {{.end = profile->root->ref_count, .cost = find_costs(&search)}};
    size_t count = 1;
    search.least_cost = LEAST_SHARE * ranges[0].cost;
    for (find_cut(&search, ranges); count < MOST_PHASES; count++) {
        struct phase_range *dearest = NULL;
        for (struct phase_range *range = ranges; range < ranges + count; range++)
            if (range->cut != 0 && (dearest == NULL || range->cost > dearest->cost))
                dearest = range;
        if (dearest == NULL)
            break;
        memmove(dearest + 1, dearest, (size_t)(ranges + count - dearest) * sizeof *dearest);
        dearest[1].first = dearest[0].end = dearest->cut;
        dearest[1].cost -= dearest[0].cost = dearest->cost_before_cut;
        find_cut(&search, &dearest[0]);
        find_cut(&search, &dearest[1]);
    }
    for (size_t i = 0; i < count; i++)
        ends[i] = ranges[i].end;
    return count;
}
