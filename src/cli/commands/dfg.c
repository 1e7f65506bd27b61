/* rondo dfg: the directly-follows graph of a trace, or of two. */
#include "analyze/graph/directly_follows.h"
#include "cli/cli.h"

/* The default number of nodes in an SVG. Graphviz takes minutes to lay out many more. */
enum { MOST_DRAWN = 150 };

struct drawing {
    struct request *request;
    struct mapping mapping;
    struct graph graph;
    const char *format;
    size_t most_nodes;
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

static const char *chosen_format(struct analysis *analysis, const struct request *request)
{
    const char *format = request_value(request, "format"), *path = request_value(request, "output");
    const char *suffix = path == NULL ? NULL : strrchr(path, '.');
    if (format != NULL && !is_among(format, "dot,svg,json"))
        analysis_fail(analysis, "--format '%s' is none of dot, svg and json", format);
    if (format != NULL && strcmp(format, "json") != 0 && request_has(request, "json"))
        analysis_fail(analysis, "--json and --format %s ask for different things", format);
    if (format != NULL || request_has(request, "json"))
        return format != NULL ? format : "json";
    if (suffix != NULL && (strcasecmp(suffix, ".png") == 0 || strcasecmp(suffix, ".pdf") == 0))
        analysis_fail(analysis, "-o '%s' must be DOT, SVG or JSON; 'dot -T%s' converts the first", path, suffix + 1);
    return suffix == NULL                     ? "dot"
           : strcasecmp(suffix, ".svg") == 0  ? "svg"
           : strcasecmp(suffix, ".json") == 0 ? "json"
                                              : "dot";
}

static void add_trace(struct analysis *analysis, void *data)
{
    graph_add_trace(data, analysis);
}

static void add_second(struct analysis *first, struct drawing *drawing)
{
    struct analysis second = request_analysis(drawing->request, 1);
    bool done = analysis_try(&second, add_trace, &drawing->graph);
    analysis_close(&second);
    if (!done)
        analysis_fail(first, "%s", first->error->message);
}

static void write_graph(struct analysis *analysis, FILE *out, void *data)
{
    const struct drawing *drawing = data;
    if (strcmp(drawing->format, "dot") == 0) {
        graph_print_dot(out, &drawing->graph, drawing->most_nodes);
    } else if (strcmp(drawing->format, "json") == 0) {
        if (!print_json(out, graph_json(&drawing->graph), analysis->error))
            analysis_fail(analysis, "%s", analysis->error->message);
    } else {
        const char *svg = graph_svg(&drawing->graph, drawing->most_nodes, analysis->error);
        if (svg == NULL)
            analysis_fail(analysis, "%s; --format dot and --json work without it", analysis->error->message);
        fputs(svg, out);
    }
}

static void draw(struct analysis *analysis, void *data)
{
    struct drawing drawing = {data, request_mapping(analysis, data), .format = chosen_format(analysis, data)};
    drawing.most_nodes =
        request_number(analysis, data, "top", strcmp(drawing.format, "svg") == 0 ? MOST_DRAWN : INT32_MAX);
    drawing.graph = graph_open(&analysis->lasting, &drawing.mapping);
    graph_add_trace(&drawing.graph, analysis);
    if (drawing.request->traces[1] != NULL)
        add_second(analysis, &drawing);
    write_output(analysis, data, write_graph, &drawing);
}

const struct command DFG_COMMAND = {
    .name = "dfg",
    .summary = "Draw which I/O activity follows which",
    .help = "Usage: rondo dfg [--map PREFIX=NAME]... [--regex REGEX[=NAME]]... [--components N] [--top N] [--json]\n"
            "                 [--format FORMAT] [-o FILE] [--rank LIST] [--layer LIST] [--file REGEX] TRACE [TRACE]\n"
            "Prints the directly-follows graph. A node is an activity: a call and the place of its file. Given two\n"
            "traces, it colours what only one has.\n\n" MAPPING_HELP
            "  --top N        draw only the activities with the greatest load; for SVG, 150 unless given\n"
            "  --format F     dot, json, or svg, which needs Graphviz; the suffix of -o also says it\n"
            "  --json         the same as --format json\n"
            "  -o FILE        write there, and not to standard output\n" EACH_CALL_HELP PROGRESS_HELP FILTER_HELP "\n"
            "Examples:\n"
            "  rondo dfg --map '/p/scratch=$SCRATCH' job.rondo -o job.svg\n"
            "  rondo dfg --regex '\\.(h5|log)$' before.rondo after.rondo -o change.svg\n",
    .options = {FLAG("json"), FILTER_OPTIONS, WITH_VALUE("top"), WITH_VALUE("format"), WITH_VALUE("output"),
                FLAG("each-call"), FLAG("progress"), MAPPING_OPTIONS},
    .trace_count = 1,
    .takes = OPTIONAL_TRACE,
    .analyze = draw,
};
