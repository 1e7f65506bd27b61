/* rondo dfg: the directly-follows graph of some traces, or a comparison of two. */
#include "analyze/graph/directly_follows.h"
#include "cli/cli.h"

/* The default number of nodes in an SVG. Graphviz takes minutes to lay out many more. */
enum { MOST_DRAWN = 150 };

struct drawing {
    struct mapping mapping;
    struct graph graph;
    const char *format;
};

struct mapping request_mapping(struct analysis *analysis, const struct request *request)
{
    struct mapping mapping = {request->map_count, request->maps,
                              .components = (int)request_number(analysis, request, "components", DEFAULT_COMPONENTS)};
    for (size_t i = 0; i < mapping.map_count; i++)
        if (mapping.maps[i].old[0] != '/' || mapping.maps[i].new[0] == '\0')
            analysis_fail(analysis, "--map '%s' is not an absolute path, '=' and a name", mapping.maps[i].old);
    mapping_add_patterns(&mapping, analysis, request_values(request, "regex"));
    return mapping;
}

static void write_graph(struct analysis *analysis, FILE *out, void *data)
{
    const struct drawing *drawing = data;
    if (strcmp(drawing->format, "json") == 0)
        analysis_require(analysis, print_json(out, graph_json(&drawing->graph), analysis->error));
    else
        write_graph_as(analysis, out, drawing->format, graph_print_dot, &drawing->graph);
}

static void draw(struct analysis *analysis, void *data)
{
    struct request *request = data;
    const struct trace_set *set = &request->set;
    struct drawing drawing = {request_mapping(analysis, request), .format = request_format(analysis, request, false)};
    drawing.graph = graph_open(&analysis->lasting, &drawing.mapping);
    drawing.graph.most_drawn =
        request_number(analysis, request, "top", strcmp(drawing.format, "svg") == 0 ? MOST_DRAWN : INT32_MAX);
    bool compares = request_is_pair(request) && !request_has(request, "together");
    for (size_t side = 0; compares && side < SIDES; side++)
        graph_add_side(&drawing.graph, analysis, set, set->members->trace != request->traces[side], 1, SIZE_MAX);
    if (!compares)
        graph_add_side(&drawing.graph, analysis, set, 0, set->count, SIZE_MAX);
    write_output(analysis, request, write_graph, &drawing);
}

const struct command DFG_COMMAND = {
    .name = "dfg",
    .summary = "Draw which I/O activity follows which",
    .help = "Usage: rondo dfg [--map PREFIX=NAME]... [--regex REGEX[=NAME]]... [--components N] [--top N] [--json]\n"
            "                 [--together] [--format FORMAT] [-o FILE] [--rank LIST] [--layer LIST] [--file REGEX] "
            "TRACE...\n"
            "Prints the directly-follows graph. A node is an activity: a call and the place of its file. Given two\n"
            "traces, it colours what only one has. More traces, or a directory of them, make one graph together.\n\n"
            "  --together     do that for two traces too\n" MAPPING_HELP
            "  --top N        draw only the activities with the greatest load; for SVG, 150 unless given\n"
            "  --format F     dot, json, or svg, which needs Graphviz; the suffix of -o also says it\n"
            "  --json         the same as --format json\n"
            "  -o FILE        write there, and not to standard output\n" EACH_CALL_HELP PROGRESS_HELP FILTER_HELP "\n"
            "Examples:\n"
            "  rondo dfg --map '/p/scratch=$SCRATCH' job.rondo -o job.svg\n"
            "  rondo dfg --regex '\\.(h5|log)$' before.rondo after.rondo -o change.svg\n",
    .options = {FLAG("json"), FILTER_OPTIONS, WITH_VALUE("top"), WITH_VALUE("format"), WITH_VALUE("output"),
                FLAG("each-call"), FLAG("progress"), FLAG("together"), MAPPING_OPTIONS},
    .trace_count = 1,
    .takes = MORE_TRACES,
    .analyze = draw,
};
