/* The report on several traces: the findings of all, the steps and their files, and the calls of each program. */
#include "analyze/flow/print_flow.h"
#include "analyze/flow/workflow_diagnosis.h"
#include "analyze/report/report.h"
#include "analyze/report/sections.h"
#include "analyze/stats/stats.h"

static void put_header(struct html_writer *page, const struct flow *flow, const char *filters)
{
    const struct trace_set *set = flow->set;
    double calls = 0;
    for (size_t m = 0; m < set->count; m++)
        calls += (double)set->members[m].info->calls;
    html_printf(page, "<dl class=\"job\">");
    put_fact(page, "Steps", format_count((double)flow->step_count).text);
    put_fact(page, "Ran for", format_seconds(flow_seconds(flow)).text);
    put_start(page, set->start_time);
    put_fact(page, "Traces", format_count((double)set->count).text);
    put_fact(page, "Calls", format_count(calls).text);
    put_fact(page, "Times", set_times_in_words(set));
    html_printf(page, "</dl>\n");
    if (filters[0] != '\0')
        html_printf(page,
                    "<p class=\"warn\">Only calls that pass <code>%s</code> are counted. The steps and their files go "
                    "by <code>--file</code> alone.</p>",
                    html_escape(page, filters));
    for (size_t i = 0; i < flow->caveats.count && html_has_room(page, 10); i++)
        html_printf(page, "<p class=\"warn\">Not complete: %s.</p>",
                    html_escape(page, VECTOR_ITEMS(page->arena, &flow->caveats, const char *)[i]));
}

static void put_programs(struct html_writer *page, const struct trace_set *set)
{
    enum { FUNCTIONS_OF_PROGRAM = 5 };
    struct stats stats = stats_collect_from(page->analysis, set, (struct groupings){1, {BY_PROGRAM}});
    size_t shown = 0;
    html_begin_section(page, "programs", "Programs");
    html_note(page, "The functions that took longest in each program, summed over its ranks and runs. <code>rondo "
                    "report</code> on one trace has its flame graph, its waiting and its loops.");
    html_begin_table(page, "<Program|<Function|Calls|Bytes|Time", true);
    for (; shown < stats.group_count && html_has_room(page, 100); shown++) {
        const struct stats_group *group = &stats.groups[shown];
        for (const struct function_stats *row = group->rows;
             row < group->rows + smaller(group->count, FUNCTIONS_OF_PROGRAM); row++) {
            html_row(page, group->names[0]);
            html_text_cell(page, row->function->name);
            html_number_cell(page, (double)row->count, format_count);
            html_number_cell(page, row->function->moves_data ? (double)row->bytes : NAN, format_bytes);
            html_number_cell(page, stats.is_timed ? row->seconds : NAN, format_seconds);
        }
    }
    html_end_table(page, shown, stats.group_count, "programs");
}

struct slice workflow_page_make(struct analysis *analysis, const struct report_options *options)
{
    const struct trace_set *set = options->set;
    struct html_writer header = page_writer(analysis), body = page_writer(analysis);
    struct workflow_diagnosis diagnosis = workflow_diagnose(analysis, set, &options->rules);
    const struct flow *flow = diagnosis.flow;
    put_flow(&body, flow);
    html_begin_section(&body, "findings", "Findings");
    html_printf(&body, "<p>%s</p>\n", html_escape(&body, flow_in_words(flow)));
    put_listed_findings(&body, diagnosis.findings, diagnosis.count);
    put_programs(&body, set);
    put_graph(&body, set, &options->mapping);
    put_header(&header, flow, options->filters);
    bool has_one_command = trace_set_is_one_run(set) && strlen(set->members->info->command) <= 60;
    return page_frame(has_one_command
                          ? set->members->info->command
                          : arena_printf(body.arena, "A workflow of %s traces", format_count((double)set->count).text),
                      &header, &body);
}
