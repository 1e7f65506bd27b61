/* Estimates what a call costs when it does not wait. docs/waiting.md has the method. */
#include "analyze/times/job_survey.h"
#include "base/command/units.h"
#include "base/sort.h"
#include "model/stored_form.h"

#include <math.h>

/* The seconds for one message and the bytes per second of a fast network, and of the slowest that a cluster has. */
static const double FAST_LATENCY = 1e-6, FAST_BANDWIDTH = 4e9, SLOW_LATENCY = 200e-6, SLOW_BANDWIDTH = 50e6;
/* A site may take this much longer than the job's quickest calls of its kind, and still not wait. */
static const double LATENCY_MARGIN = 20e-6, BANDWIDTH_MARGIN = 1e9, FACTOR_MARGIN = 4;
/* The seconds in which a network file system grants a lock that nobody holds. */
static const double SLOWEST_LOCK = 2e-3;

static int shorter_first(const void *left, const void *right)
{
    const struct bin *a = left, *b = right;
    return compare_descending(b->sum * a->count, a->sum * b->count);
}

/* Returns the mean of the shortest `share` of a site's calls, over all ranks. */
static double shortest_calls(struct analysis *analysis, const struct site_cost *site, double share)
{
    const struct timing *timing = stored_trace(analysis->trace).timing;
    struct arena *arena = &analysis->arena;
    struct vector all = {0};
    double wanted = 0, calls = 0, sum = 0;
    arena_reset(arena);
    for (size_t g = 0, count; g < timing->group_count; g++) {
        const struct timer *timers = timing_find(&timing->groups[g], site->token, &count);
        for (const struct timer *timer = timers; timer < timers + count; timer++)
            for (size_t i = 0;
                 timer->kind == TIMER_DURATION && timer->key == site->size_class && i < timer->histogram.bin_count; i++)
                wanted += share * (*VECTOR_PUSH(arena, &all, struct bin) = timer->histogram.bins[i]).count;
    }
    struct bin *bins = VECTOR_ITEMS(arena, &all, struct bin);
    sort_items(arena, bins, all.count, sizeof *bins, shorter_first);
    for (const struct bin *bin = bins; bin < bins + all.count && calls < wanted; bin++) {
        double taken = fmin(bin->count, wanted - calls);
        sum += taken * ratio_of(bin->sum, bin->count);
        calls += taken;
    }
    return calls > 0 ? sum / calls * 1e-9 : INFINITY;
}

static double mean_bytes(const struct site_cost *site)
{
    return ratio_of(site->bytes, site->calls);
}

/* Point-to-point calls are compared with each other, and any other call with those of its own function. */
static size_t family_of(const struct token_facts *token)
{
    return wait_is_for_message(token->kind->wait) ? 0 : 1 + token->facts->function->index;
}

/* Of the members of a collective, one comes last and does not wait. Of the two ends of a message, one does. The time of
 * collective I/O varies with the file system, so only whole ranks are compared there. */
static double own_cost(const struct job_survey *survey, const struct site_cost *site)
{
    enum wait_kind wait = survey->tokens[site->token].kind->wait;
    double members = wait == WAIT_COLLECTIVE || wait == WAIT_LOCK ? (double)survey->analysis->info->ranks : 2;
    if (wait == WAIT_COLLECTIVE_IO || (wait == WAIT_COLLECTIVE && members == 1))
        return site->least_mean;
    return fmin(site->least_mean, shortest_calls(survey->analysis, site, 1 / fmax(2, members)));
}

/* A site may wait in every call, as a receive does whose sender is always late. Its shortest calls then take longer
 * than such a transfer can, and the quickest of its family tell the cost. */
static double plausible_cost(const struct job_survey *survey, const struct site_cost *site, double quickest)
{
    enum wait_kind wait = survey->tokens[site->token].kind->wait;
    const rondo_function *function = survey->tokens[site->token].facts->function;
    double ranks = (double)survey->analysis->info->ranks;
    double bytes = mean_bytes(site) * (has_name(function, "MPI_@(Gather|Allgather|Scatter)*") ? ranks : 1);
    if (wait == WAIT_COLLECTIVE_IO || wait == WAIT_ONE_SIDED || (ranks == 1 && wait != WAIT_LOCK))
        return site->cost;
    if (wait == WAIT_LOCK)
        return fmin(FACTOR_MARGIN * (site->cost > SLOWEST_LOCK ? fmin(quickest, LATENCY_MARGIN) : site->cost),
                    SLOWEST_LOCK);
    double steps = wait == WAIT_COLLECTIVE ? ceil(log2(ranks)) : 1;
    double slowest = steps * (SLOW_LATENCY + bytes / SLOW_BANDWIDTH), fastest = FAST_LATENCY + bytes / FAST_BANDWIDTH;
    /* A collective such as MPI_Win_fence or MPI_Comm_split does work of unknown size. */
    bool is_sized = wait != WAIT_COLLECTIVE || has_role(function, "collective");
    double most = FACTOR_MARGIN * quickest + steps * (LATENCY_MARGIN + bytes / BANDWIDTH_MARGIN);
    if (site->cost <= (is_sized ? fmin(most, slowest) : most))
        return site->cost;
    return quickest <= slowest || !is_sized ? fmax(quickest, fastest) : fastest;
}

void transfer_costs_estimate(struct job_survey *survey)
{
    struct analysis *analysis = survey->analysis;
    struct site_cost **sites = VECTOR_ITEMS(&analysis->lasting, &survey->cost_list, struct site_cost *);
    size_t families = 1 + rondo_function_count(analysis->trace);
    /* By family and size class: the least cost of a site of that size or more. */
    double(*quickest)[SIZE_CLASS_COUNT] = arena_array(&analysis->lasting, families, sizeof *quickest);
    for (size_t i = 0; i < families * SIZE_CLASS_COUNT; i++)
        quickest[i / SIZE_CLASS_COUNT][i % SIZE_CLASS_COUNT] = INFINITY;
    for (size_t i = 0; i < survey->cost_list.count; i++) {
        double *least = quickest[family_of(&survey->tokens[sites[i]->token])];
        sites[i]->cost = own_cost(survey, sites[i]);
        for (uint32_t size = 0; size <= size_class_of((uint64_t)fmin(mean_bytes(sites[i]), 0x1p63)); size++)
            least[size] = fmin(least[size], sites[i]->cost);
    }
    for (size_t i = 0; i < survey->cost_list.count; i++)
        sites[i]->cost = plausible_cost(survey, sites[i],
                                        quickest[family_of(&survey->tokens[sites[i]->token])]
                                                [size_class_of((uint64_t)fmin(mean_bytes(sites[i]), 0x1p63))]);
}
