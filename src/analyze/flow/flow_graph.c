/* Draws a workflow in DOT: a box for each step, a note for each file, and an arrow for each write and read. */
#include "analyze/flow/print_flow.h"
#include "analyze/graph/graphviz.h"
#include "base/command/units.h"

static void print_step(FILE *out, const struct flow *flow, const struct step_group *group, size_t number)
{
    fprintf(out, "  s%zu [label=\"", number);
    dot_print_text(out, flow->arena, group->label);
    if (group->count > 1)
        fprintf(out, "\\n%s steps", format_count((double)group->count).text);
    if (group->first->is_mpi)
        fprintf(out, "\\n%s rank%s", format_count((double)group->first->ranks).text,
                plural((double)group->first->ranks));
    fprintf(out, "\\n%s\", tooltip=\"", format_seconds(group->seconds).text);
    dot_print_text(out, flow->arena, *group->first->command != '\0' ? group->first->command : " ");
    fprintf(out, "\", shape=box, style=\"rounded,filled\", fillcolor=\"#cfe6f5\", penwidth=%d];\n",
            group->is_on_chain ? 2 : 1);
}

static void print_files(FILE *out, const struct flow *flow, const struct file_group *files, size_t number,
                        const bool *is_shown)
{
    fprintf(out, "  f%zu [label=\"", number);
    dot_print_text(out, flow->arena, files->label);
    fputs("\\n", out);
    if (files->files.count > 1)
        fprintf(out, "%s files, ", format_count((double)files->files.count).text);
    fprintf(out, "%s\", tooltip=\"\\L\", shape=note, style=\"filled%s\", fillcolor=\"%s\"];\n",
            format_bytes(files->size).text, files->gone == files->files.count ? ",dashed" : "",
            files->is_passed_on ? "#fbe7bd" : "white");
    for (enum io_op op = 0; (int)op < DIRECTIONS; op++) {
        for (size_t i = 0; i < files->users[op].count; i++) {
            size_t step = VECTOR_ITEMS(flow->arena, &files->users[op], size_t)[i];
            if (!is_shown[step])
                continue;
            if (op == OP_READ)
                fprintf(out, "  f%zu -> s%zu", number, step);
            else
                fprintf(out, "  s%zu -> f%zu", step, number);
            fprintf(out, " [label=\" %s\", tooltip=\"\\L\"];\n",
                    format_bytes(VECTOR_ITEMS(flow->arena, &files->amounts[op], double)[i]).text);
        }
    }
}

/* The steps of the most telling files come first. A step without files would stand alone, and is left out. */
void flow_print_dot(FILE *out, const void *data)
{
    const struct flow_drawing *drawing = data;
    const struct flow *flow = drawing->flow;
    struct flow_groups groups = flow_group(flow, drawing->most_nodes, drawing->most_nodes);
    size_t files = smaller(groups.file_count, drawing->most_nodes), steps = 0;
    bool *is_shown = ARENA_NEW(flow->arena, bool, groups.step_count), lacks_steps = false;
    fputs("digraph flow {\n"
          "  graph [fontname=Helvetica, fontsize=11, labelloc=t, ranksep=0.25, nodesep=0.25, tooltip=\" \"];\n"
          "  node [fontname=Helvetica, fontsize=10, color=\"#555555\"];\n"
          "  edge [fontname=Helvetica, fontsize=9, color=\"#555555\", arrowsize=0.7];\n",
          out);
    for (const struct file_group *group = groups.files; group < groups.files + files; group++) {
        for (enum io_op op = 0; (int)op < DIRECTIONS; op++) {
            for (size_t i = 0; i < group->users[op].count; i++) {
                bool *shown = &is_shown[VECTOR_ITEMS(flow->arena, &group->users[op], size_t)[i]];
                steps += !*shown;
                *shown |= steps <= drawing->most_nodes;
                lacks_steps |= !*shown;
            }
        }
    }
    if (files < groups.file_count || lacks_steps)
        fputs("  label=\"Some steps or files are left out\";\n", out);
    for (size_t i = 0; i < groups.step_count; i++)
        if (is_shown[i])
            print_step(out, flow, &groups.steps[i], i);
    for (size_t i = 0; i < files; i++)
        print_files(out, flow, &groups.files[i], i, is_shown);
    fputs("}\n", out);
}
