#include "analyze/compare/run_comparison.h"

struct comparer {
    struct run_comparison *comparison;
    const struct comparison_options *options;
    struct hint_collector *hints;
    struct size_collector *sizes;
    size_t run;
};

static size_t count_nodes(struct analysis *analysis)
{
    struct string_table hosts = {.arena = &analysis->lasting};
    for (int64_t rank = 0; rank < analysis->info->ranks; rank++) {
        const char *host = rondo_cursor_seek(analysis->cursor, rank) ? rondo_cursor_host(analysis->cursor) : NULL;
        analysis_check_cursor(analysis, analysis->cursor);
        if (host != NULL && host[0] != '\0')
            string_table_add_cached(&hosts, host, 0);
    }
    return hosts.words.count;
}

static void analyze_run(struct analysis *analysis, void *data)
{
    const struct comparer *comparer = data;
    struct compared_run *run = &comparer->comparison->runs[comparer->run];
    run->info = analysis->info;
    run->nodes = count_nodes(analysis);
    run->stats = stats_collect(analysis, (struct groupings){0});
    const struct time_profile *times = analysis->info->timed ? time_profile_build(analysis, NULL) : NULL;
    run->profile = io_profile_build(analysis, 0, 0);
    run->diagnosis = diagnose(run->profile, times, &comparer->options->thresholds);
}

static void add_hints_and_sizes(struct analysis *analysis, void *data)
{
    const struct comparer *comparer = data;
    (void)analysis;
    hints_add_run(comparer->hints, comparer->run);
    sizes_add_run(comparer->sizes, comparer->run);
}

static void for_each_run(struct comparer *comparer, void (*step)(struct analysis *, void *))
{
    const struct compared_run *runs = comparer->comparison->runs;
    for (comparer->run = 0; comparer->run < RUNS; comparer->run++) {
        const struct compared_run *run = &runs[comparer->run];
        if (!analysis_try(run->analysis, step, comparer))
            analysis_fail(runs[0].analysis, "%s: %s", run->name, run->analysis->error->message);
    }
}

static void pair_functions(struct run_comparison *comparison)
{
    struct string_table names = {.arena = comparison->arena};
    comparison->functions = ARENA_NEW(comparison->arena, struct function_change,
                                      comparison->runs[0].stats.all.count + comparison->runs[1].stats.all.count);
    for (size_t run = 0; run < RUNS; run++) {
        const struct stats_group *all = &comparison->runs[run].stats.all;
        for (const struct function_stats *row = all->rows; row < all->rows + all->count; row++) {
            struct function_change *change =
                &comparison->functions[string_table_add(&names, row->function->name)->index];
            change->function = row->function;
            change->of[run] = *row;
        }
    }
    comparison->function_count = names.words.count;
}

static bool is_equal(const struct run_comparison *comparison)
{
    const struct compared_run *runs = comparison->runs;
    for (size_t i = 0; i < comparison->function_count; i++)
        if (totals_differ(&comparison->functions[i]))
            return false;
    return comparison->hints.count == 0 && comparison->sizes.count == 0 &&
           (runs[0].analysis->filter->range_count > 0 || runs[0].info->ranks == runs[1].info->ranks);
}

struct run_comparison *compare_runs(struct analysis *a, struct analysis *b, const struct comparison_options *options)
{
    struct run_comparison *comparison = ARENA_NEW(&a->lasting, struct run_comparison, 1);
    struct compared_run *runs = comparison->runs;
    struct comparer comparer = {comparison, .options = options};
    comparison->arena = &a->lasting;
    runs[0] = (struct compared_run){options->names[0], .analysis = a};
    runs[1] = (struct compared_run){options->names[1], .analysis = b};
    for_each_run(&comparer, analyze_run);

    const struct file_pairs *pairs =
        file_pairs_match(comparison->arena, (struct io_profile *[]){runs[0].profile, runs[1].profile}, options->maps);
    comparer.hints = hints_open(pairs);
    comparer.sizes = sizes_open(pairs);
    for_each_run(&comparer, add_hints_and_sizes);

    comparison->is_timed = runs[0].info->timed && runs[1].info->timed;
    comparison->hints = hints_compare(comparer.hints);
    comparison->sizes = sizes_compare(comparer.sizes);
    if (comparison->is_timed)
        comparison->findings =
            findings_compare(pairs, (const struct diagnosis *[]){&runs[0].diagnosis, &runs[1].diagnosis});
    pair_functions(comparison);
    comparison->is_equal = is_equal(comparison);
    return comparison;
}
