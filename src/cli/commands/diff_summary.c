/* rondo diff --summary: two runs' totals and times, side by side. */
#include "analyze/stats/stats.h"
#include "base/command/string_table.h"
#include "cli/cli.h"

#include <inttypes.h>

struct side {
    struct analysis analysis;
    struct stats stats;
};

struct pair {
    const rondo_function *function;
    struct function_stats of[2];
};

struct summary {
    struct request *request;
    struct side sides[2];
    struct string_table pairs; /* those that took longest in the first run come first */
    bool is_equal;
};

static void collect(struct analysis *analysis, void *stats)
{
    *(struct stats *)stats = stats_collect(analysis, (struct groupings){0});
}

static struct pair *pair_at(const struct summary *summary, size_t index)
{
    return ITEM_OF(string_table_at(&summary->pairs, index), struct pair);
}

static bool differs(const struct pair *pair)
{
    return pair->of[0].count != pair->of[1].count || pair->of[0].bytes != pair->of[1].bytes;
}

static json_t *run_json(const rondo_info *info)
{
    return json_pack("{s:I, s:f, s:b}", "ranks", (json_int_t)info->ranks, "seconds", info->seconds, "estimated",
                     !info->has_exact_times);
}

static json_t *totals_json(const struct function_stats *row)
{
    return json_pack("{s:I, s:I, s:f}", "count", (json_int_t)row->count, "bytes", (json_int_t)row->bytes, "seconds",
                     row->seconds);
}

static json_t *summary_json(const struct summary *summary)
{
    json_t *calls = json_object();
    for (size_t i = 0; i < summary->pairs.words.count; i++) {
        const struct pair *pair = pair_at(summary, i);
        json_object_set_new(calls, pair->function->name,
                            json_pack("{s:s, s:b, s:o, s:o}", "layer", pair->function->layer, "equal", !differs(pair),
                                      "a", totals_json(&pair->of[0]), "b", totals_json(&pair->of[1])));
    }
    return json_pack("{s:b, s:o, s:o, s:o}", "equal", summary->is_equal, "a", run_json(summary->sides[0].analysis.info),
                     "b", run_json(summary->sides[1].analysis.info), "calls", calls);
}

static void print_times(double a, double b, bool has_a, bool has_b)
{
    char first[64] = "-", second[64] = "-", change[64] = "-";
    if (has_a)
        snprintf(first, sizeof first, "%.6f", a);
    if (has_b)
        snprintf(second, sizeof second, "%.6f", b);
    if (has_a && has_b && a > 0 && b > 0)
        snprintf(change, sizeof change, "%+.0f%%", 100 * (b - a) / a);
    printf(" %12s %12s %8s\n", first, second, change);
}

static void print_summary(const struct summary *summary)
{
    const rondo_info *a = summary->sides[0].analysis.info, *b = summary->sides[1].analysis.info;
    int width = (int)strlen("(run time)");
    for (size_t i = 0; i < summary->pairs.words.count; i++)
        width = (int)larger((size_t)width, strlen(pair_at(summary, i)->function->name));
    printf("  %-*s %12s %12s %15s %15s %10s A %10s B %8s\n", width, "function", "count A", "count B", "bytes A",
           "bytes B", seconds_heading(a), seconds_heading(b), "change");
    for (size_t i = 0; i < summary->pairs.words.count; i++) {
        const struct pair *pair = pair_at(summary, i);
        printf("%c %-*s %12" PRIu64 " %12" PRIu64 " %15" PRIu64 " %15" PRIu64, differs(pair) ? '*' : ' ', width,
               pair->function->name, pair->of[0].count, pair->of[1].count, pair->of[0].bytes, pair->of[1].bytes);
        print_times(pair->of[0].seconds, pair->of[1].seconds, a->timed, b->timed);
    }
    printf("%c %-*s %12" PRId64 " %12" PRId64 "\n", a->ranks != b->ranks ? '*' : ' ', width, "(ranks)", a->ranks,
           b->ranks);
    printf("  %-*s %57s", width, "(run time)", "");
    print_times(a->seconds, b->seconds, true, true);
}

static void compare(struct analysis *analysis, void *data)
{
    struct summary *summary = data;
    summary->pairs = STRING_TABLE_OF(&analysis->lasting, struct pair);
    for (size_t side = 0; side < 2; side++) {
        const struct stats_group *all = &summary->sides[side].stats.all;
        for (const struct function_stats *row = all->rows; row < all->rows + all->count; row++) {
            struct pair *pair = ITEM_OF(string_table_add(&summary->pairs, row->function->name), struct pair);
            pair->function = row->function;
            pair->of[side] = *row;
        }
    }
    summary->is_equal =
        analysis->filter->range_count > 0 || analysis->info->ranks == summary->sides[1].analysis.info->ranks;
    for (size_t i = 0; i < summary->pairs.words.count; i++)
        summary->is_equal &= !differs(pair_at(summary, i));
    if (request_has(summary->request, "json"))
        print_result(analysis, summary_json(summary));
    else
        print_summary(summary);
}

enum status run_diff_summary(struct request *request)
{
    struct summary summary = {.request = request};
    bool done = true;
    for (size_t side = 0; side < 2; side++) {
        summary.sides[side].analysis = request_analysis(request, side);
        done = done && analysis_try(&summary.sides[side].analysis, collect, &summary.sides[side].stats);
    }
    done = done && analysis_try(&summary.sides[0].analysis, compare, &summary);
    for (size_t side = 0; side < 2; side++)
        analysis_close(&summary.sides[side].analysis);
    return !done ? STATUS_FAILED : summary.is_equal ? STATUS_DONE : STATUS_DIFFERENT;
}
