/* The report's sections on where the time went: for the job, for each rank, and the waiting over time. */
#include "analyze/report/sections.h"
#include "analyze/times/breakdown.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>

enum { RANK_BARS = 16 };

static struct bars spent_chart(const struct time_profile *times, const char *title)
{
    struct bars chart = {title, format_seconds, NULL, true, .colours = 's', .is_broad = true};
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        chart.series[kind] = kind < SPENT_UNRECORDED || breakdown_shows(times, kind) ? SPENT_TITLES[kind] : NULL;
    return chart;
}

static void put_efficiency(struct html_writer *page, const char *name, double value, const char *meaning)
{
    static const double GOOD = 0.8;
    html_printf(page, "<div class=\"%s\"><dt>%s</dt><dd><b>%s</b> %s</dd></div>", value < GOOD ? "poor" : "good", name,
                format_percent(value).text, meaning);
}

void put_breakdown(struct html_writer *page, const struct time_profile *times)
{
    if (times == NULL) {
        html_empty_section(page, "time", "Where the time went", "The trace has no times.");
        return;
    }
    html_begin_section(page, "time", "Where the time went");
    html_printf(page, "<div class=\"split\">");
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        if (breakdown_shows(times, kind))
            html_printf(page, "<i class=\"s%d\" style=\"width:%.2f%%\" title=\"%s\"></i>", kind,
                        100 * ratio_of(times->mean[kind], times->whole), SPENT_TITLES[kind]);
    html_printf(page, "</div><div class=\"figures\"><figure>");
    html_begin_table(page, "<Time of a rank|Share|Mean|Least|Most|On rank", false);
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++) {
        const struct rank_times *least = breakdown_extreme(times, kind, false),
                                *most = breakdown_extreme(times, kind, true);
        if (!breakdown_shows(times, kind))
            continue;
        html_printf(page, "\n<tr><td class=\"t key\"><i class=\"s%d\"></i>%s</td>", kind, SPENT_TITLES[kind]);
        html_number_cell(page, ratio_of(times->mean[kind], times->whole), format_percent);
        html_number_cell(page, times->mean[kind], format_seconds);
        html_number_cell(page, least->spent[kind], format_seconds);
        html_number_cell(page, most->spent[kind], format_seconds);
        html_number_cell(page, breakdown_stands_out(times, most, kind) ? (double)most->first_admitted : NAN,
                         format_count);
    }
    html_end_table(page, 0, 0, NULL);
    html_printf(page, "</figure><dl class=\"efficiency\">");
    if (times->has_efficiency) {
        put_efficiency(page, "Parallel efficiency", times->efficiency.parallel, "the product of the two below");
        put_efficiency(page, "Load balance", times->efficiency.load_balance,
                       "the mean time outside MPI, over the greatest");
        put_efficiency(page, "Communication efficiency", times->efficiency.communication,
                       "that greatest time, over the run after start-up");
    }
    html_printf(page, "</dl></div>\n");
    if (breakdown_remarks(times)[0] != '\0')
        html_note(page, html_escape(page, breakdown_remarks(times)));
}

static void add_single_rank(struct html_writer *page, struct bars *chart, const struct rank_times *rank,
                            const char *why)
{
    struct bar *bar = &chart->bars[chart->count++];
    bar->label =
        arena_printf(page->arena, "%s: %s", why, html_escape(page, rank_label(page->analysis, rank->first_admitted)));
    memcpy(bar->values, rank->spent, sizeof rank->spent);
}

/* Calls `add` for each set of like ranks and each group that has some of them, with their share of the group. */
static void visit_groups(const struct time_profile *times, size_t groups,
                         void (*add)(const struct rank_times *rank, size_t group, double share, void *context),
                         void *context)
{
    const struct analysis *analysis = times->analysis;
    double admitted[HEAT_ROWS] = {0};
    for (int64_t rank = 0; rank < analysis->info->ranks; rank++)
        admitted[group_of_rank(rank, analysis->info->ranks, groups)] += filter_admits_rank(analysis->filter, rank);
    for (size_t r = 0; r < times->ranks.count; r++) {
        const struct rank_times *rank = rank_times_at(times, r);
        double members[HEAT_ROWS] = {0};
        for (size_t i = 0; i < rank->ranks.count; i++)
            members[group_of_rank(rank->ranks.ranks[i], analysis->info->ranks, groups)] +=
                filter_admits_rank(analysis->filter, rank->ranks.ranks[i]);
        for (size_t group = 0; group < groups; group++)
            if (members[group] > 0)
                add(rank, group, members[group] / admitted[group], context);
    }
}

static void add_to_bar(const struct rank_times *rank, size_t group, double share, void *chart)
{
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        ((struct bars *)chart)->bars[group].values[kind] += share * rank->spent[kind];
}

void put_rank_breakdown(struct html_writer *page, const struct time_profile *times)
{
    int64_t ranks = page->analysis->info->ranks;
    if (times == NULL || times->admitted < 2) {
        html_empty_section(page, "ranks", "Ranks", times == NULL ? "The trace has no times." : "There is only one.");
        return;
    }
    struct rank_axis axis = {page->arena, ranks, smaller(RANK_BARS, (uint64_t)ranks)};
    struct bars chart =
        spent_chart(times, ranks > RANK_BARS ? "Mean time of a rank in each group" : "Time of each rank");
    visit_groups(times, axis.groups, add_to_bar, &chart);
    for (size_t group = 0; group < axis.groups; group++) {
        double sum = 0;
        for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
            sum += chart.bars[group].values[kind];
        chart.bars[chart.count] = chart.bars[group];
        chart.bars[chart.count].label = arena_printf(page->arena, "rank %s", ranks_with_programs(page, &axis, group));
        chart.count += sum > 0;
    }
    if (ranks > RANK_BARS) {
        add_single_rank(page, &chart, breakdown_extreme(times, SPENT_COMPUTING, true), "computes most");
        add_single_rank(page, &chart, breakdown_extreme(times, SPENT_WAITING, true), "waits most");
    }
    html_begin_section(page, "ranks", "Ranks");
    put_bars(page, &chart);
}

struct waiting_map {
    struct rank_axis axis; /* must be first */
    const struct time_profile *times;
    size_t columns;
    double cells[HEAT_ROWS][TIMING_BUCKETS]; /* seconds */
};

static void add_waiting(const struct rank_times *rank, size_t group, double share, void *data)
{
    struct waiting_map *map = data;
    double seconds[TIMING_BUCKETS];
    breakdown_waiting_over_time(map->times, rank, seconds);
    for (size_t bucket = 0; bucket < map->columns; bucket++)
        map->cells[group][bucket] += share * seconds[bucket];
}

static double waiting_share(const void *data, size_t row, size_t column)
{
    const struct waiting_map *map = data;
    double width = map->times->bucket_seconds, length = fmin(width, map->times->seconds - width * (double)column);
    double share = fmin(1, ratio_of(map->cells[row][column], length));
    return share >= 0.01 ? share : -1;
}

static const char *bucket_start(const void *data, size_t column)
{
    const struct waiting_map *map = data;
    return arena_printf(map->axis.arena, "%s", format_seconds(map->times->bucket_seconds * (double)column).text);
}

static const char *waiting_in_words(const void *data, size_t row, size_t column)
{
    const struct waiting_map *map = data;
    return arena_printf(map->axis.arena, "rank %s at %s: waits for %s of the time", ranks_in_group(&map->axis, row),
                        bucket_start(map, column), format_percent(waiting_share(map, row, column)).text);
}

void put_waiting(struct html_writer *page, const struct time_profile *times)
{
    int64_t ranks = page->analysis->info->ranks;
    if (times == NULL || !(times->mean[SPENT_WAITING] >= 0.001 * times->seconds) || !(times->bucket_seconds > 0)) {
        html_empty_section(page, "waiting", "Waiting",
                           times == NULL ? "The trace has no times." : "There is next to none.");
        return;
    }
    struct waiting_map *map = ARENA_NEW(page->arena, struct waiting_map, 1);
    map->axis = (struct rank_axis){page->arena, ranks, smaller(HEAT_ROWS, (uint64_t)ranks)};
    map->times = times;
    map->columns = (size_t)fmax(1, fmin(TIMING_BUCKETS, ceil(times->seconds / times->bucket_seconds)));
    visit_groups(times, map->axis.groups, add_waiting, map);
    html_begin_section(page, "waiting", "Waiting");
    put_grid(page, &(struct grid){"Share of the time spent waiting, by rank and time",
                                  {"rank", map->axis.groups, first_rank_in_group},
                                  {"time into the job", map->columns, bucket_start},
                                  false,
                                  format_percent,
                                  waiting_share,
                                  waiting_in_words,
                                  map,
                                  .holds_shares = true});
    html_note(page, "The ranks that wait least are the ones that the others wait for.");
}
