/* rondo stats: calls, bytes and seconds for each function. */
#include "analyze/stats/stats.h"
#include "cli/cli.h"

#include <inttypes.h>

enum { WIDEST_COLUMN = 60 };

/* Returns a group's name in one grouping, ready to print. */
static const char *name_of(struct arena *arena, const struct stats *stats, const struct stats_group *group, size_t i)
{
    bool has_program = stats->groupings.by[i] == BY_RANK && group->rank.program != NULL;
    return plain_text(arena, has_program ? arena_printf(arena, "%s (%s)", group->names[i], group->rank.program)
                                         : group->names[i]);
}

static void print_rows(struct arena *arena, const struct stats *stats, const struct stats_group *group, int width,
                       int name_width)
{
    const char *names[MOST_GROUPINGS] = {"", ""};
    for (size_t i = 0; i < stats->groupings.count; i++)
        names[i] = name_of(arena, stats, group, i);
    for (const struct function_stats *row = group->rows; row < group->rows + group->count; row++) {
        char bytes[32] = "-", seconds[64] = "-";
        if (row->function->moves_data)
            snprintf(bytes, sizeof bytes, "%" PRIu64, row->bytes);
        if (stats->is_timed)
            snprintf(seconds, sizeof seconds, "%.6f", row->seconds);
        printf("%-*s  %-7s %14" PRIu64 " %18s %14s", width, row->function->name, row->function->layer, row->count,
               bytes, seconds);
        for (size_t i = 0; i < stats->groupings.count; i++)
            printf("  %-*s", i + 1 < stats->groupings.count ? name_width : 0, names[i]);
        putchar('\n');
    }
}

static void print_stats(struct arena *arena, const struct stats *stats)
{
    int width = (int)strlen("function");
    for (size_t i = 0; i < stats->all.count; i++)
        width = (int)larger((size_t)width, strlen(stats->all.rows[i].function->name));
    const struct groupings *groupings = &stats->groupings;
    size_t name_width = strlen(GROUPING_NAMES[groupings->by[0]]);
    for (size_t i = 0; i < stats->group_count; i++)
        name_width = larger(name_width, smaller(strlen(name_of(arena, stats, &stats->groups[i], 0)), WIDEST_COLUMN));
    printf("%-*s  %-7s %14s %18s %14s", width, "function", "layer", "count", "bytes",
           stats->is_timed && stats->is_estimate ? "~seconds" : "seconds");
    for (size_t i = 0; i < groupings->count; i++)
        printf("  %-*s", i + 1 < groupings->count ? (int)name_width : 0, GROUPING_NAMES[groupings->by[i]]);
    putchar('\n');
    if (groupings->count == 0)
        print_rows(arena, stats, &stats->all, width, 0);
    for (size_t i = 0; i < stats->group_count; i++)
        print_rows(arena, stats, &stats->groups[i], width, (int)name_width);
}

static void show_stats(struct analysis *analysis, void *data)
{
    struct request *request = data;
    struct stats stats =
        stats_collect_from(analysis, &request->set, groupings_named(analysis, request_value(request, "by")));
    if (request_has(request, "json"))
        print_result(analysis, stats_json(analysis, &stats));
    else
        print_stats(&analysis->arena, &stats);
}

const struct command STATS_COMMAND = {
    .name = "stats",
    .summary = "Total the calls, bytes and seconds of each function",
    .help =
        "Usage: rondo stats [--by WHAT] [--exe PATH]... [--json] [--rank LIST] [--layer LIST] [--file REGEX] TRACE...\n"
        "Totals each function over the ranks. A call's seconds include the calls made beneath it, and those\n"
        "of threads are added up. Seconds under the heading ~seconds are estimates from histograms.\n"
        "Several traces, or a directory of them, are added up.\n\n"
        "  --by WHAT      group by site, file, dataset, rank, node, region, program or trace, or by two of "
        "those\n" EXE_HELP "  --json         print one JSON object\n" PROGRESS_HELP FILTER_HELP "\n"
        "Examples:\n"
        "  rondo stats --layer posix,mpiio job.rondo\n"
        "  rondo stats --by rank,site job.rondo\n"
        "  rondo stats --by program traces/\n",
    .options = {FLAG("json"), FILTER_OPTIONS, WITH_VALUE("by"), WITH_VALUE("exe"), FLAG("progress")},
    .trace_count = 1,
    .takes = MORE_TRACES,
    .analyze = show_stats,
};
