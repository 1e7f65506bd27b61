#include "analyze/report/comparison_page.h"

#include "analyze/compare/comparison_text.h"
#include "analyze/report/sections.h"

enum { SECTION_KILOBYTES = 200 };

static const char *const RUN_LABELS[RUNS] = {"A", "B"};

static void put_header(struct html_writer *page, const struct run_comparison *comparison, const char *filters)
{
    html_printf(page, "<p class=\"verdict\">%s</p>\n", html_escape(page, comparison_in_words(comparison)));
    for (size_t i = 0; i < RUNS; i++) {
        const struct compared_run *run = &comparison->runs[i];
        html_printf(page, "<dl class=\"job run\">");
        put_fact(page, i == 0 ? "Run A" : "Run B", run->name);
        put_fact(page, run->info->is_process_tree ? "Processes" : "Ranks", format_count((double)run->info->ranks).text);
        put_fact(page, "Nodes", run->nodes > 0 ? format_count((double)run->nodes).text : "");
        put_fact(page, "Ran for", run->info->seconds > 0 ? format_seconds(run->info->seconds).text : "");
        put_fact(page, "Times", times_in_words(run->info));
        put_fact(page, "Command line", run->info->command);
        html_printf(page, "</dl>\n");
    }
    for (size_t run = 0; run < RUNS; run++)
        if (run_warning(comparison, run) != NULL)
            html_printf(page, "<p class=\"warn\">%s</p>", html_escape(page, run_warning(comparison, run)));
    if (filters[0] != '\0')
        html_printf(page, "<p class=\"warn\">Only calls that pass <code>%s</code> are compared.</p>",
                    html_escape(page, filters));
}

/* Adds the cells for the seconds of both runs, and for the change. That is coloured if it is a notable part of `whole`.
 */
static void put_times(struct html_writer *page, double a, double b, double whole)
{
    static const double NOTABLE_SHARE = 0.02;
    html_number_cell(page, a, format_seconds);
    html_number_cell(page, b, format_seconds);
    if (fabs(b - a) > NOTABLE_SHARE * whole)
        html_printf(page, "<td class=\"%s\" data-v=\"%.15g\">%s</td>", b > a ? "slower" : "faster", b - a,
                    format_time_change(b - a).text);
    else
        html_number_cell(page, b - a, format_time_change);
}

/* Does the same for seconds that are summed over the ranks. */
static void put_summed_times(struct html_writer *page, const struct compared_run runs[RUNS], double a, double b)
{
    put_times(page, if_run_is_timed(&runs[0], a), if_run_is_timed(&runs[1], b),
              fmax(runs[0].info->seconds * (double)runs[0].profile->ranks,
                   runs[1].info->seconds * (double)runs[1].profile->ranks));
}

static void put_time_bars(struct html_writer *page, const struct run_comparison *comparison)
{
    struct bars chart = {"The mean time of a rank", format_seconds, NULL, true, .count = RUNS, .colours = 's'};
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++) {
        chart.series[kind] = kind < SPENT_UNRECORDED || comparison_shows(comparison, kind) ? SPENT_TITLES[kind] : NULL;
        for (size_t run = 0; run < RUNS; run++) {
            chart.bars[run].label = RUN_LABELS[run];
            chart.bars[run].values[kind] = mean_spent(&comparison->runs[run], kind);
        }
    }
    put_bars(page, &chart);
}

static void put_time_changes(struct html_writer *page, const struct run_comparison *comparison)
{
    const struct compared_run *a = &comparison->runs[0], *b = &comparison->runs[1];
    double longest = fmax(a->info->seconds, b->info->seconds);
    html_begin_section(page, "time", "Time");
    html_printf(page, "<div class=\"figures\"><figure>");
    html_begin_table(page, "<Part of the run|A|B|Change", false);
    html_printf(page, "\n<tr class=\"total\"><td class=\"t key\">run time</td>");
    put_times(page, run_seconds(a), run_seconds(b), longest);
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++) {
        if (!comparison_shows(comparison, kind))
            continue;
        html_printf(page, "\n<tr><td class=\"t key\"><i class=\"s%d\"></i>%s</td>", kind, SPENT_TITLES[kind]);
        put_times(page, mean_spent(a, kind), mean_spent(b, kind), longest);
    }
    html_end_table(page, 0, 0, NULL);
    html_printf(page, "</figure>");
    if (comparison->is_timed)
        put_time_bars(page, comparison);
    html_printf(page, "</div>\n");
}

static void put_hint_changes(struct html_writer *page, struct hint_changes hints)
{
    if (hints.count == 0) {
        html_empty_section(page, "hints", "Hints", "None changed.");
        return;
    }
    size_t shown = 0;
    html_begin_section(page, "hints", "Hints");
    html_begin_table(page, "<Hint|<A|<B|<Kind|<On", false);
    for (; shown < hints.count && html_has_room(page, SECTION_KILOBYTES); shown++) {
        const struct hint_change *change = hints.items[shown];
        html_row(page, change->name);
        for (size_t run = 0; run < RUNS; run++)
            html_text_cell(page, values_in_words(page->arena, &change->of[run]));
        html_text_cell(page, HINT_SOURCE_TITLES[change->source]);
        html_text_cell(page, targets_in_words(page->arena, change));
    }
    html_end_table(page, shown, hints.count, "changes");
}

static void put_size_changes(struct html_writer *page, const struct run_comparison *comparison)
{
    if (comparison->sizes.count == 0) {
        html_empty_section(page, "sizes", "Transfer sizes", "None changed.");
        return;
    }
    size_t shown = 0;
    html_begin_section(page, "sizes", "Transfer sizes");
    html_begin_table(page, "<Call|<Files|Size A|Size B|Calls A|Calls B|Time A|Time B|Change", true);
    for (; shown < comparison->sizes.count && html_has_room(page, SECTION_KILOBYTES); shown++) {
        const struct size_change *change = comparison->sizes.items[shown];
        html_row(page, change->function->name);
        html_text_cell(page, size_files_in_words(page->arena, change));
        for (size_t run = 0; run < RUNS; run++)
            html_printf(page, "<td class=\"size\" data-v=\"%.15g\">%s</td>", mean_size(&change->of[run]),
                        change->of[run].calls > 0 ? sizes_in_words(page->arena, change, run) : "&ndash;");
        for (size_t run = 0; run < RUNS; run++)
            html_number_cell(page, (double)change->of[run].calls, format_count);
        put_summed_times(page, comparison->runs, change->of[0].seconds, change->of[1].seconds);
    }
    html_end_table(page, shown, comparison->sizes.count, "changes");
    html_note(page, "Mixed sizes are shown as their mean and range. Calls and times are summed over the ranks, and a "
                    "time includes the calls beneath.");
}

static void put_finding_change(struct html_writer *page, const struct finding_change *change)
{
    const struct finding *finding = latest_finding(change);
    html_printf(page, "<li class=\"%s\"><h3>%s <b>%s</b> <small>", finding_status(change), finding->name,
                finding_status(change));
    for (size_t run = 0; run < RUNS; run++)
        if (change->of[run] != NULL)
            html_printf(page, "%s%s lost in %s, %s of the run", run == 1 && change->of[0] != NULL ? " &middot; " : "",
                        format_seconds(change->of[run]->seconds).text, RUN_LABELS[run],
                        format_percent(change->of[run]->share).text);
    html_printf(page, "</small></h3><dl>");
    for (size_t run = 0; run < RUNS; run++)
        put_fact(page, RUN_LABELS[run], change->of[run] != NULL ? change->of[run]->summary : NULL);
    put_fact(page, "Part of", finding->cause != NULL ? finding->cause->name : NULL);
    put_fact(page, "Line", finding_source(finding)->text);
    put_fact(page, "Files", finding->pattern);
    put_fact(page, "Fix", change->of[1] != NULL ? finding->advice : NULL);
    html_printf(page, "</dl></li>\n");
}

static void put_finding_changes(struct html_writer *page, const struct run_comparison *comparison)
{
    if (comparison->findings.count == 0) {
        html_empty_section(page, "findings", "Findings",
                           comparison->is_timed ? "Neither run has any." : "They need times in both traces.");
        return;
    }
    size_t shown = 0;
    html_begin_section(page, "findings", "Findings");
    html_printf(page, "<ol class=\"findings\">");
    for (; shown < comparison->findings.count && html_has_room(page, SECTION_KILOBYTES); shown++)
        put_finding_change(page, &comparison->findings.items[shown]);
    html_printf(page, "</ol>\n");
    html_note(page, shown < comparison->findings.count
                        ? "<code>rondo diff --summary</code> lists more."
                        : "The greatest change in lost time comes first. A small finding may come and go with noise.");
}

static void put_function_totals(struct html_writer *page, const struct run_comparison *comparison)
{
    size_t shown = 0;
    html_begin_section(page, "functions", "Functions");
    html_begin_table(page, "<Function|<Totals|Calls A|Calls B|Bytes A|Bytes B|Time A|Time B|Change", true);
    for (; shown < comparison->function_count && html_has_room(page, 2 * (size_t)SECTION_KILOBYTES); shown++) {
        const struct function_change *row = &comparison->functions[shown];
        html_row(page, row->function->name);
        html_text_cell(page, totals_differ(row) ? "differ" : "");
        for (size_t run = 0; run < RUNS; run++)
            html_number_cell(page, (double)row->of[run].count, format_count);
        for (size_t run = 0; run < RUNS; run++)
            html_number_cell(page, row->function->moves_data ? (double)row->of[run].bytes : NAN, format_bytes);
        put_summed_times(page, comparison->runs, row->of[0].seconds, row->of[1].seconds);
    }
    html_end_table(page, shown, comparison->function_count, "functions");
}

struct slice comparison_page_make(struct analysis *a, struct analysis *b, const struct comparison_options *options,
                                  const char *filters)
{
    const struct run_comparison *comparison = compare_runs(a, b, options);
    struct html_writer header = page_writer(a), body = page_writer(a);
    put_header(&header, comparison, filters);
    put_time_changes(&body, comparison);
    put_hint_changes(&body, comparison->hints);
    put_size_changes(&body, comparison);
    put_finding_changes(&body, comparison);
    put_function_totals(&body, comparison);
    return page_frame(arena_printf(&a->lasting, "From %s to %s", options->names[0], options->names[1]), &header, &body);
}
