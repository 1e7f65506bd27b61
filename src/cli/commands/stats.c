/* rondo stats: calls, bytes and seconds for each function. */
#include "analyze/stats/stats.h"
#include "cli/cli.h"

#include <inttypes.h>

static void print_rows(const struct stats_group *group, const rondo_info *info, int width)
{
    for (const struct function_stats *row = group->rows; row < group->rows + group->count; row++) {
        char bytes[32] = "-", seconds[64] = "-";
        if (row->function->moves_data)
            snprintf(bytes, sizeof bytes, "%" PRIu64, row->bytes);
        if (info->timed)
            snprintf(seconds, sizeof seconds, "%.6f", row->seconds);
        printf("%-*s  %-7s %14" PRIu64 " %18s %14s%s", width, row->function->name, row->function->layer, row->count,
               bytes, seconds, group->name[0] != '\0' ? "  " : "");
        print_plain(stdout, group->name);
        putchar('\n');
    }
}

static void print_stats(const struct stats *stats, const rondo_info *info)
{
    int width = (int)strlen("function");
    for (size_t i = 0; i < stats->all.count; i++)
        width = (int)larger((size_t)width, strlen(stats->all.rows[i].function->name));
    printf("%-*s  %-7s %14s %18s %14s", width, "function", "layer", "count", "bytes", seconds_heading(info));
    if (stats->by != BY_NOTHING)
        printf("  %s", GROUPING_NAMES[stats->by]);
    putchar('\n');
    if (stats->by == BY_NOTHING)
        print_rows(&stats->all, info, width);
    for (size_t i = 0; i < stats->group_count; i++)
        print_rows(&stats->groups[i], info, width);
}

static void show_stats(struct analysis *analysis, void *data)
{
    struct request *request = data;
    struct stats stats = stats_collect(analysis, grouping_named(analysis, request_value(request, "by")));
    if (request_has(request, "json"))
        print_result(analysis, stats_json(analysis, &stats));
    else
        print_stats(&stats, analysis->info);
}

const struct command STATS_COMMAND = {
    .name = "stats",
    .summary = "Total the calls, bytes and seconds of each function",
    .help =
        "Usage: rondo stats [--by WHAT] [--exe PATH]... [--json] [--rank LIST] [--layer LIST] [--file REGEX] TRACE\n"
        "Totals each function over the ranks. A call's seconds include the calls made beneath it, and those\n"
        "of threads are added up. Seconds under the heading ~seconds are estimates from histograms.\n\n"
        "  --by WHAT      group by site, file, dataset, rank, node or region\n" EXE_HELP
        "  --json         print one JSON object\n" PROGRESS_HELP FILTER_HELP "\n"
        "Examples:\n"
        "  rondo stats --layer posix,mpiio job.rondo\n"
        "  rondo stats --by site job.rondo\n",
    .options = {FLAG("json"), FILTER_OPTIONS, WITH_VALUE("by"), WITH_VALUE("exe"), FLAG("progress")},
    .trace_count = 1,
    .analyze = show_stats,
};
