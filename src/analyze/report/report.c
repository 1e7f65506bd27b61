#include "analyze/report/report.h"

#include "analyze/report/sections.h"
#include "analyze/stats/unseen_summary.h"

/* A long command line is left to the line below the headline. */
static const char *headline_of(struct html_writer *page)
{
    enum { LONGEST = 60 };
    const char *command = page->analysis->info->command;
    if (strlen(command) <= LONGEST)
        return command[0] != '\0' ? command : "A job";
    return basename(arena_string(page->arena, command, strcspn(command, " ")));
}

static void put_job(struct html_writer *page, const struct report_options *options)
{
    const rondo_info *info = page->analysis->info;
    html_printf(page, "<dl class=\"job\">");
    put_fact(page, info->is_process_tree ? "Processes" : "Ranks", format_count((double)info->ranks).text);
    put_fact(page, "Ran for", info->seconds > 0 ? format_seconds(info->seconds).text : "");
    put_start(page, info->start_time);
    put_fact(page, "User", info->user);
    put_fact(page, "Job", info->job_id);
    put_fact(page, "Calls", format_count((double)info->calls).text);
    put_fact(page, "Trace", format_bytes((double)info->bytes_total).text);
    put_fact(page, "Times", times_in_words(info));
    html_printf(page, "</dl>\n");
    if (info->command[0] != '\0' && headline_of(page) != info->command)
        html_printf(page, "<details class=\"command\"><summary>Command line</summary><code>%s</code></details>",
                    html_escape(page, info->command));
    if (options->filters[0] != '\0')
        html_printf(page, "<p class=\"warn\">Only calls that pass <code>%s</code> are counted.</p>",
                    html_escape(page, options->filters));
    for (const struct unseen_kind *kind = unseen_collect(page->analysis); kind != NULL; kind = kind->next)
        html_printf(page, "<p class=\"warn\">The trace is not complete. Rondo could not see %s.</p>",
                    html_escape(page, kind->line));
    if (info->is_partial || info->lost_calls > 0)
        html_printf(page, "<p class=\"warn\">The trace is %s; <code>rondo info</code> says more.</p>",
                    info->is_partial ? "partial" : "incomplete");
    if (info->is_filtered)
        html_printf(page, "<p class=\"warn\">A filter has left calls out of this trace.</p>");
    if (info->lossy_percent > 0)
        html_printf(page, "<p class=\"warn\">Counts and sizes may be rounded by up to %g%%.</p>", info->lossy_percent);
}

static void put_steps_of_tree(struct html_writer *page, const struct report_options *options)
{
    if (!page->analysis->info->is_process_tree || rondo_process_count(page->analysis->trace) == 1)
        return;
    const struct flow *flow = flow_build(page->analysis, options->set, &options->rules);
    if (flow->step_count == 1)
        return;
    html_begin_section(page, "workflow", "Workflow");
    put_listed_findings(page, flow->findings, flow->finding_count);
    put_flow(page, flow);
}

struct slice report_make(struct analysis *analysis, const struct report_options *options)
{
    struct html_writer header = page_writer(analysis), body = page_writer(analysis);
    const struct io_profile *profile = io_profile_build(analysis, HEAT_ROWS, HEAT_COLUMNS);
    const struct profile_tree *tree = analysis->info->timed ? profile_tree_build(analysis) : NULL;
    const struct time_profile *times = tree == NULL ? NULL : tree->profile;
    struct diagnosis diagnosis = diagnose(profile, times, &options->rules.thresholds);
    struct counters *counters =
        counters_collect(analysis, analysis->filter->has_pattern ? DETAIL_OF_FILES : DETAIL_OF_TOTALS);
    put_breakdown(&body, times);
    put_findings(&body, &diagnosis);
    put_steps_of_tree(&body, options);
    put_rank_breakdown(&body, times);
    put_flame_graph(&body, tree);
    put_waiting(&body, times);
    put_communication(&body, &diagnosis);
    put_summary(&body, profile, counters);
    put_heat_map(&body, profile);
    put_layers(&body, profile);
    put_graph(&body, options->set, &options->mapping);
    put_loops(&body);
    put_datasets(&body, profile);
    put_files(&body, profile);
    if (analysis->filter->has_pattern)
        put_file_counters(&body, counters);
    put_job(&header, options);
    return page_frame(headline_of(&header), &header, &body);
}
