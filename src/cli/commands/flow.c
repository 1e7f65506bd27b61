/* rondo flow: a workflow's steps, and the files between them. */
#include "analyze/flow/print_flow.h"
#include "cli/cli.h"

enum { MOST_DRAWN = 60 };

struct flow_output {
    struct flow_drawing drawing;
    const char *format;
    bool shows_all;
};

struct flow_options request_flow_options(struct analysis *analysis, const struct request *request)
{
    const char *const *shared = request_values(request, "shared");
    for (const char *const *directory = shared; *directory != NULL; directory++)
        if (**directory != '/')
            analysis_fail(analysis, "--shared '%s' is not an absolute path", *directory);
    return (struct flow_options){request_thresholds(analysis, request), shared};
}

static void write_flow(struct analysis *analysis, FILE *out, void *data)
{
    const struct flow_output *output = data;
    const struct flow *flow = output->drawing.flow;
    if (strcmp(output->format, "text") == 0)
        flow_print(out, flow, output->shows_all);
    else if (strcmp(output->format, "json") == 0)
        analysis_require(analysis, print_json(out, flow_json(flow), analysis->error));
    else
        write_graph_as(analysis, out, output->format, flow_print_dot, &output->drawing);
}

static void show_flow(struct analysis *analysis, void *data)
{
    struct request *request = data;
    struct flow_options options = request_flow_options(analysis, request);
    struct flow_output output = {.format = request_format(analysis, request, true),
                                 .shows_all = request_has(request, "all")};
    output.drawing.most_nodes = request_number(analysis, request, "top", output.shows_all ? SIZE_MAX : MOST_DRAWN);
    warn_of_other_traces(request);
    output.drawing.flow = flow_build(analysis, &request->set, &options);
    write_output(analysis, request, write_flow, &output);
}

const struct command FLOW_COMMAND = {
    .name = "flow",
    .summary = "List a workflow's steps, and who wrote and read each file",
    .help =
        "Usage: rondo flow [--all] [--top N] [--shared DIR]... [--threshold NAME=VALUE]... [--file REGEX] [--json]\n"
        "                  [--format FORMAT] [-o FILE] TRACE...\n"
        "Lists the steps of a script or of separate jobs, the files that each wrote and read, through renames and\n"
        "links, and findings about them. A directory stands for the traces in it.\n\n"
        "  --all          give every step and file its own entry, and group none\n"
        "  --top N        draw at most so many steps, and so many files; 60 unless given\n" SHARED_HELP
        "  --threshold T  change a number by which the rules judge: flow-bytes=64KiB or many-steps=3\n"
        "  --file REGEX   only files that had a name that matches\n"
        "  --format F     text, json, dot, or svg, which needs Graphviz; the suffix of -o also says it\n"
        "  --json         the same as --format json\n"
        "  -o FILE        write there, and not to standard output\n" EACH_CALL_HELP PROGRESS_HELP "\n"
        "Examples:\n"
        "  rondo run -o traces/job.rondo -- ./workflow.sh && rondo flow traces\n"
        "  rondo flow simulate.rondo analyse.rondo -o flow.svg\n",
    .options = {FLAG("json"), FLAG("all"), WITH_VALUE("file"), WITH_VALUE("top"), WITH_VALUE("format"),
                WITH_VALUE("output"), WITH_VALUE("shared"), WITH_VALUE("threshold"), FLAG("each-call"),
                FLAG("progress")},
    .trace_count = 1,
    .takes = MORE_TRACES,
    .analyze = show_flow,
};
