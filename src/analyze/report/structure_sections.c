/* The report's sections on how a job's calls are arranged: the layers, the directly-follows graph and the loops. */
#include "analyze/report/sections.h"

void put_layers(struct html_writer *page, const struct io_profile *profile)
{
    static const enum layer FROM_THE_TOP[] = {LAYER_PNETCDF, LAYER_HDF5,  LAYER_MPIIO,
                                              LAYER_MPI,     LAYER_STDIO, LAYER_POSIX};
    struct bars chart = {"Mean time of a rank", format_seconds, NULL, true,
                         .series = {"in the layer itself", "in those beneath it"}};
    html_begin_section(page, "layers", "Layers");
    html_printf(page, "<div class=\"figures\"><figure>");
    html_begin_table(page, "<Layer|Calls|Bytes|Time per rank|Its own", false);
    for (size_t i = 0; i < COUNT_OF(FROM_THE_TOP); i++) {
        const struct layer_time *layer = &profile->layers[FROM_THE_TOP[i]];
        double all = 0;
        if (layer->calls == 0)
            continue;
        for (enum io_op op = 0; op < OP_KINDS; op++)
            all += layer->seconds[op] / (double)profile->ranks;
        double own = fmax(0, fmin(all, layer->own_seconds / (double)profile->ranks));
        chart.bars[chart.count++] = (struct bar){layer_title(FROM_THE_TOP[i]), {own, all - own}};
        html_row(page, layer_title(FROM_THE_TOP[i]));
        html_number_cell(page, layer->calls, format_count);
        html_number_cell(page, layer->bytes, format_bytes);
        html_number_cell(page, if_timed(page, all), format_seconds);
        html_number_cell(page, if_timed(page, own), format_seconds);
    }
    html_end_table(page, 0, 0, NULL);
    html_printf(page, "</figure>");
    if (page->analysis->info->timed && chart.count > 0)
        put_bars(page, &chart);
    html_printf(page, "</div>\n");
}

void put_graph(struct html_writer *page, const struct mapping *mapping)
{
    enum { MOST_NODES = 24, FEWEST_NODES = 4, MOST_BYTES = 250000, MOST_ACTIVITIES = 1000 };
    struct mapping places = *mapping;
    struct graph graph = graph_open(page->arena, &places);
    rondo_error error;
    const char *svg = NULL;
    /* With a file for each rank, the nodes would take memory for each rank, and the few shown would say little. */
    if (!graph_add_trace_within(&graph, page->analysis, MOST_ACTIVITIES)) {
        places.hides_numbers = true;
        graph = graph_open(page->arena, &places);
        graph_add_trace(&graph, page->analysis);
    }
    html_begin_section(page, "graph", "Graph");
    if (graph_size(&graph) == 0) {
        html_note(page, "There are no calls on files to show.");
        return;
    }
    for (size_t nodes = MOST_NODES;
         nodes == MOST_NODES || (svg != NULL && strlen(svg) > MOST_BYTES && nodes >= FEWEST_NODES); nodes /= 2)
        svg = graph_svg(&graph, nodes, &error);
    if (svg == NULL) {
        html_printf(page, "<p class=\"warn\">There is no graph: %s.</p>\n", html_escape(page, error.message));
        fprintf(stderr, "rondo: the report has no graph: %s\n", error.message);
        return;
    }
    html_note(page, "Which call on which place came right after which, and how often. Darker boxes took more time.");
    if (places.hides_numbers)
        html_note(page, "The places are many, so # stands for any number in their names.");
    html_printf(page, "<div class=\"graph\">%s</div>\n", strstr(svg, "<svg"));
}

/* The target of a FILE that keeps only the start of its output. */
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

/* Prints an indented listing as a tree that can be folded. Loops near the top start open, and the calls beneath a call
 * start closed. Returns whether all the text fitted. */
static bool put_tree(struct html_writer *page, char *text)
{
    enum { DEEPEST = 64, OPEN_LEVELS = 3, OPEN_LINES = 60 };
    size_t indents[DEEPEST], depth = 0, lines = 0;
    for (char *end; html_has_room(page, 220) && (end = strchr(text, '\n')) != NULL; text = end + 1, lines++) {
        size_t indent = strspn(text, " |");
        *end = '\0';
        for (; depth > 0 && indents[depth - 1] >= indent; depth--)
            html_printf(page, "</details>");
        const char *line = html_escape(page, text + indent);
        bool is_loop = end > text && end[-1] == ':', is_open = is_loop && depth < OPEN_LEVELS && lines < OPEN_LINES;
        if (strspn(end + 1, " |") <= indent || depth == DEEPEST) {
            html_printf(page, "<p>%s</p>\n", line);
            continue;
        }
        html_printf(page, "<details%s><summary%s>%s</summary>\n", is_open ? " open" : "",
                    is_loop ? " class=\"loop\"" : "", line);
        indents[depth++] = indent;
    }
    while (depth-- > 0)
        html_printf(page, "</details>");
    return *text == '\0';
}

/* The listing needs memory for each rank, so it is limited. Returns the first rank that it leaves out, or 0. */
static int64_t first_unlisted_rank(const struct analysis *analysis)
{
    enum { MOST_RANKS = 4096 };
    for (int64_t rank = 0, count = 0; rank < analysis->info->ranks; rank++)
        if (filter_admits_rank(analysis->filter, rank) && ++count > MOST_RANKS)
            return rank;
    return 0;
}

void put_loops(struct html_writer *page)
{
    struct excerpt *excerpt = ARENA_NEW(page->arena, struct excerpt, 1);
    int64_t unlisted = page->analysis->filter->loops_end = first_unlisted_rank(page->analysis);
    rondo_loop_filter filter = filter_for_loops(page->analysis->filter);
    rondo_error error;
    FILE *out = fopencookie(excerpt, "w", (cookie_io_functions_t){.write = keep_start});
    if (out == NULL)
        arena_fail(page->arena, ARENA_NO_MEMORY);
    bool is_listed = rondo_print_loops(out, page->analysis->trace, &filter, &error);
    fclose(out);
    html_begin_section(page, "loops", "Loops");
    if (!is_listed) {
        html_printf(page, "<p class=\"warn\">The loops cannot be listed: %s.</p>\n", html_escape(page, error.message));
        return;
    }
    html_printf(page, "<div class=\"tree\">");
    bool is_whole = put_tree(page, excerpt->text) && !excerpt->is_cut;
    html_printf(page, "</div>\n");
    if (unlisted > 0)
        html_printf(page, "<p class=\"note\">Ranks from %s on are left out. <code>--rank</code> picks others.</p>\n",
                    format_count((double)unlisted).text);
    if (!is_whole)
        html_note(page, "This is only the start. <code>rondo dump --loops</code> lists all.");
}
