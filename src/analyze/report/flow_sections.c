/* The report's sections on a workflow: a timeline and a table of its steps, and a graph and a table of its files. */
#include "analyze/flow/print_flow.h"
#include "analyze/report/sections.h"

enum { MOST_ROWS = 40, MOST_LISTED = 300, WIDTH = 1000, LABELS = 170, ROW_HEIGHT = 18, AXIS_HEIGHT = 20 };

struct step_chart {
    struct html_writer *page;
    double scale; /* units of the picture for each second */
};

static void put_step_bar(const struct step_chart *chart, const struct flow_step *step, size_t row, bool is_on_chain)
{
    struct html_writer *page = chart->page;
    html_printf(page,
                "\n<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" class=\"%s\"><title>Step %zu, from %s for "
                "%s: %s</title></rect>",
                LABELS + step->start * chart->scale, row * ROW_HEIGHT + 2,
                fmax(1, (step->end - step->start) * chart->scale), ROW_HEIGHT - 4,
                step->exit_status > 0 || step->signal != 0 ? "s2"
                : is_on_chain                              ? "c0"
                                                           : "s4",
                step->id, format_seconds(step->start).text, format_seconds(step->end - step->start).text,
                html_escape(page, arena_printf(page->arena, "%.120s", step->command)));
}

/* A step that would hide behind the one before it in its row gets no bar, which bounds the page's size. */
static void put_timeline(struct html_writer *page, const struct flow *flow)
{
    enum { TICKS = 5, MOST_BARS_IN_ALL = 2000 };
    struct flow_groups groups = flow_group(flow, MOST_ROWS, 0);
    size_t rows = smaller(groups.step_count, (size_t)2 * MOST_ROWS), height = rows * ROW_HEIGHT;
    double seconds = flow_seconds(flow), *drawn_to = ARENA_NEW(page->arena, double, groups.step_count);
    struct step_chart chart = {page, ratio_of(WIDTH - LABELS - 30, seconds)};
    bool *is_on_chain = ARENA_NEW(page->arena, bool, flow->step_count + 1);
    for (size_t i = 0; i < flow->chain_length; i++)
        is_on_chain[flow->chain[i]->id] = true;
    html_printf(page,
                "<figure><figcaption>When each step ran</figcaption><div class=\"legend\"><span><i "
                "class=\"c0\"></i>sets the run "
                "time</span><span><i class=\"s4\"></i>others</span><span><i class=\"s2\"></i>failed</span></div>"
                "<svg viewBox=\"0 0 %d %zu\" role=\"img\" aria-label=\"When each step ran\"><path d=\"M%d 0V%zuH%d\" "
                "class=\"axis\"/>",
                WIDTH, height + AXIS_HEIGHT, LABELS, height, WIDTH - 30);
    for (size_t tick = 0; tick <= TICKS; tick++)
        html_printf(page, "<text x=\"%.1f\" y=\"%zu\" text-anchor=\"middle\" class=\"v\">%s</text>",
                    LABELS + seconds * (double)tick / TICKS * chart.scale, height + 14,
                    format_seconds(seconds * (double)tick / TICKS).text);
    for (size_t row = 0; row < rows; row++)
        html_printf(page, "\n<text x=\"%d\" y=\"%zu\" text-anchor=\"end\">%s</text>", LABELS - 6, row * ROW_HEIGHT + 13,
                    html_escape(page, arena_printf(page->arena, "%.28s", groups.steps[row].label)));
    for (size_t i = 0; i < flow->step_count; i++) {
        const struct flow_step *step = flow->steps[i];
        size_t row = groups.of_step[step->id];
        double least = flow->step_count > MOST_BARS_IN_ALL ? seconds * (double)rows / MOST_BARS_IN_ALL : 0;
        if (row >= rows || (drawn_to[row] > 0 && least > 0 && step->end < drawn_to[row] + least))
            continue;
        put_step_bar(&chart, step, row, is_on_chain[step->id]);
        drawn_to[row] = step->end;
    }
    html_printf(page, "</svg></figure>\n");
    if (rows < groups.step_count)
        html_note(page, "The steps of later programs are left out.");
}

static void put_steps(struct html_writer *page, const struct flow *flow, const struct flow_groups *groups)
{
    size_t shown = 0;
    html_begin_section(page, "steps", "Steps");
    put_timeline(page, flow);
    html_begin_table(page, "<Step|<Command|Runs|Ranks|Start|Time|Read|Written|In transfers|<Exit|<Trace", true);
    for (size_t start = page->html.size; shown < groups->step_count && page->html.size - start < 250000; shown++) {
        const struct step_group *group = &groups->steps[shown];
        html_row(page, group->label);
        html_text_cell(page, group->first->command);
        html_number_cell(page, (double)group->count, format_count);
        html_number_cell(page, (double)group->first->ranks, format_count);
        html_number_cell(page, group->start, format_seconds);
        html_number_cell(page, group->seconds, format_seconds);
        html_number_cell(page, group->totals.bytes[OP_READ], format_bytes);
        html_number_cell(page, group->totals.bytes[OP_WRITE], format_bytes);
        html_number_cell(page, group->first->member->info->timed ? group->totals.seconds : NAN, format_seconds);
        html_text_cell(page, status_in_words(flow, group));
        html_text_cell(page, group->first->member->name);
    }
    html_end_table(page, shown, groups->step_count, "steps");
}

static void put_flow_files(struct html_writer *page, const struct flow *flow, const struct flow_groups *groups)
{
    size_t shown = 0;
    if (groups->file_count == 0) {
        html_empty_section(page, "flow", "Data flow", "No step read or wrote a file.");
        return;
    }
    html_begin_section(page, "flow", "Data flow");
    struct flow_drawing drawing = {flow, 0};
    const char *svg = draw_graph(page, flow_print_dot, &drawing, &drawing.most_nodes);
    if (svg != NULL) {
        html_note(page, "Boxes are steps, and the thick ones set the run time. Shaded files pass between steps, and "
                        "dashed ones are gone by the end.");
        html_printf(page, "<div class=\"graph\">%s</div>\n", svg);
    }
    if (groups->directory[0] != '\0')
        html_note(page, arena_printf(page->arena, "Paths are relative to %s.", html_escape(page, groups->directory)));
    html_begin_table(page, "<File|Files|Size|<Written by|Last write|<Read by|First read", true);
    for (size_t start = page->html.size; shown < groups->file_count && page->html.size - start < 250000; shown++) {
        const struct file_group *files = &groups->files[shown];
        html_row(page, files->label);
        html_number_cell(page, (double)files->files.count, format_count);
        html_number_cell(page, files->size, format_bytes);
        html_text_cell(page, users_in_words(flow, groups, files, OP_WRITE));
        html_number_cell(page, files->users[OP_WRITE].count > 0 ? files->end[OP_WRITE] : NAN, format_seconds);
        html_text_cell(page, users_in_words(flow, groups, files, OP_READ));
        html_number_cell(page, files->users[OP_READ].count > 0 ? files->start[OP_READ] : NAN, format_seconds);
    }
    html_end_table(page, shown, groups->file_count, "entries");
}

void put_flow(struct html_writer *page, const struct flow *flow)
{
    struct flow_groups groups = flow_group(flow, MOST_LISTED, MOST_ROWS);
    put_steps(page, flow, &groups);
    put_flow_files(page, flow, &groups);
}
