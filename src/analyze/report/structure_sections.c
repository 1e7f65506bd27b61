/* The sections on how a job's calls are arranged: in layers, one after another, and in loops. */
#include "analyze/report/sections.h"

void put_layers(struct sheet *sheet, const struct census *census)
{
    static const enum layer FROM_THE_TOP[] = {LAYER_PNETCDF, LAYER_HDF5,  LAYER_MPIIO,
                                              LAYER_MPI,     LAYER_STDIO, LAYER_POSIX};
    struct bars chart = {"Mean time of a rank", in_seconds, NULL, true,
                         .series = {"in the layer itself", "in those beneath it"}};
    begin_section(sheet, "layers", "Layers");
    put(sheet, "<div class=\"figures\"><figure>");
    begin_table(sheet, "<Layer|Calls|Bytes|Time per rank|Its own", false);
    for (size_t i = 0; i < COUNT_OF(FROM_THE_TOP); i++) {
        const struct layer_time *layer = &census->layers[FROM_THE_TOP[i]];
        double all = 0;
        if (layer->calls == 0)
            continue;
        for (enum deed deed = 0; deed < DEEDS; deed++)
            all += layer->seconds[deed] / (double)census->ranks;
        double own = fmax(0, fmin(all, layer->own_seconds / (double)census->ranks));
        chart.bars[chart.count++] = (struct bar){layer_title(FROM_THE_TOP[i]), {own, all - own}};
        put_row(sheet, layer_title(FROM_THE_TOP[i]));
        put_number(sheet, layer->calls, in_full);
        put_number(sheet, layer->bytes, in_bytes);
        put_number(sheet, if_timed(sheet, all), in_seconds);
        put_number(sheet, if_timed(sheet, own), in_seconds);
    }
    end_table(sheet, 0, 0, NULL);
    put(sheet, "</figure>");
    if (sheet->analysis->info->timed && chart.count > 0)
        put_bars(sheet, &chart);
    put(sheet, "</div>\n");
}

void put_graph(struct sheet *sheet, const struct mapping *mapping)
{
    enum { MOST_NODES = 24, FEWEST_NODES = 4, MOST_BYTES = 250000, MOST_ACTIVITIES = 1000 };
    struct mapping places = *mapping;
    struct graph graph = graph_open(sheet->arena, &places);
    rondo_error error;
    const char *svg = NULL;
    /* Otherwise a file for each rank would cost memory for each rank, and the few nodes shown would say little. */
    if (!graph_add_trace_within(&graph, sheet->analysis, MOST_ACTIVITIES)) {
        places.hides_numbers = true;
        graph = graph_open(sheet->arena, &places);
        graph_add_trace(&graph, sheet->analysis);
    }
    begin_section(sheet, "graph", "Graph");
    if (graph_size(&graph) == 0) {
        put_note(sheet, "There are no calls on files to show.");
        return;
    }
    for (size_t nodes = MOST_NODES;
         nodes == MOST_NODES || (svg != NULL && strlen(svg) > MOST_BYTES && nodes >= FEWEST_NODES); nodes /= 2)
        svg = graph_svg(&graph, nodes, &error);
    if (svg == NULL) {
        put(sheet, "<p class=\"warn\">There is no graph: %s.</p>\n", as_text(sheet, error.message));
        fprintf(stderr, "rondo: the report has no graph: %s\n", error.message);
        return;
    }
    put_note(sheet, "Which call on which place came right after which, and how often. Darker boxes took more time.");
    if (places.hides_numbers)
        put_note(sheet, "The places are many, so # stands for any number in their names.");
    put(sheet, "<div class=\"graph\">%s</div>\n", strstr(svg, "<svg"));
}

/* Keeps the start of what is written to it. */
struct excerpt {
    char text[120000];
    size_t size;
    bool is_cut;
};

static ssize_t keep_start(void *data, const char *text, size_t size)
{
    struct excerpt *excerpt = data;
    size_t kept = smaller(size, sizeof excerpt->text - 1 - excerpt->size);
    memcpy(excerpt->text + excerpt->size, text, kept);
    excerpt->size += kept;
    excerpt->is_cut |= kept < size;
    return (ssize_t)size;
}

/* A line whose next is indented further can be folded. Loops start open near the top, and the calls beneath a call
 * shut. */
static bool put_tree(struct sheet *sheet, char *text)
{
    enum { DEEPEST = 64, OPEN_LEVELS = 3, OPEN_LINES = 60 };
    size_t indents[DEEPEST], depth = 0, lines = 0;
    for (char *end; has_room(sheet, 220) && (end = strchr(text, '\n')) != NULL; text = end + 1, lines++) {
        size_t indent = strspn(text, " |");
        *end = '\0';
        for (; depth > 0 && indents[depth - 1] >= indent; depth--)
            put(sheet, "</details>");
        const char *line = as_text(sheet, text + indent);
        bool is_loop = end > text && end[-1] == ':', is_open = is_loop && depth < OPEN_LEVELS && lines < OPEN_LINES;
        if (strspn(end + 1, " |") <= indent || depth == DEEPEST) {
            put(sheet, "<p>%s</p>\n", line);
            continue;
        }
        put(sheet, "<details%s><summary%s>%s</summary>\n", is_open ? " open" : "", is_loop ? " class=\"loop\"" : "",
            line);
        indents[depth++] = indent;
    }
    while (depth-- > 0)
        put(sheet, "</details>");
    return *text == '\0';
}

/* The listing takes memory for each rank. Returns the first that it leaves out, or 0. */
static int64_t first_unlisted_rank(const struct analysis *analysis)
{
    enum { MOST_RANKS = 4096 };
    for (int64_t rank = 0, count = 0; rank < analysis->info->ranks; rank++)
        if (filter_admits_rank(analysis->filter, rank) && ++count > MOST_RANKS)
            return rank;
    return 0;
}

void put_loops(struct sheet *sheet)
{
    struct excerpt *excerpt = ARENA_NEW(sheet->arena, struct excerpt, 1);
    int64_t unlisted = sheet->analysis->filter->loops_end = first_unlisted_rank(sheet->analysis);
    rondo_loop_filter filter = filter_for_loops(sheet->analysis->filter);
    rondo_error error;
    FILE *out = fopencookie(excerpt, "w", (cookie_io_functions_t){.write = keep_start});
    if (out == NULL)
        arena_fail(sheet->arena, ARENA_NO_MEMORY);
    bool is_listed = rondo_print_loops(out, sheet->analysis->trace, &filter, &error);
    fclose(out);
    begin_section(sheet, "loops", "Loops");
    if (!is_listed) {
        put(sheet, "<p class=\"warn\">The loops cannot be listed: %s.</p>\n", as_text(sheet, error.message));
        return;
    }
    put(sheet, "<div class=\"tree\">");
    bool is_whole = put_tree(sheet, excerpt->text) && !excerpt->is_cut;
    put(sheet, "</div>\n");
    if (unlisted > 0)
        put(sheet, "<p class=\"note\">Ranks from %s on are left out. <code>--rank</code> picks others.</p>\n",
            in_full((double)unlisted).text);
    if (!is_whole)
        put_note(sheet, "This is only the start. <code>rondo dump --loops</code> lists all.");
}
