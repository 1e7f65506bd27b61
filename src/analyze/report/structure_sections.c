/* The report's sections on how a job's calls are arranged: the layers and the directly-follows graph. */
#include "analyze/graph/graphviz.h"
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

const char *draw_graph(struct html_writer *page, void (*print)(FILE *, const void *), const void *graph, size_t *nodes)
{
    enum { MOST_NODES = 24, FEWEST_NODES = 4, MOST_BYTES = 250000 };
    rondo_error error;
    const char *svg = NULL;
    for (*nodes = MOST_NODES;
         *nodes == MOST_NODES || (svg != NULL && strlen(svg) > MOST_BYTES && *nodes >= FEWEST_NODES); *nodes /= 2)
        svg = dot_to_svg(page->arena, print, graph, &error);
    if (svg != NULL)
        return strstr(svg, "<svg");
    html_printf(page, "<p class=\"warn\">There is no graph: %s.</p>\n", html_escape(page, error.message));
    fprintf(stderr, "rondo: the report has no graph: %s\n", error.message);
    return NULL;
}

void put_graph(struct html_writer *page, const struct trace_set *set, const struct mapping *mapping)
{
    enum { MOST_ACTIVITIES = 1000 };
    struct mapping places = *mapping;
    struct graph graph = graph_open(page->arena, &places);
    /* With a file for each rank, the nodes would take memory for each rank, and the few shown would say little. */
    if (!graph_add_side(&graph, page->analysis, set, 0, set->count, MOST_ACTIVITIES)) {
        places.hides_numbers = true;
        graph = graph_open(page->arena, &places);
        graph_add_side(&graph, page->analysis, set, 0, set->count, SIZE_MAX);
    }
    if (graph_size(&graph) == 0) {
        html_empty_section(page, "graph", "Graph", "There are no calls on files to show.");
        return;
    }
    html_begin_section(page, "graph", "Graph");
    const char *svg = draw_graph(page, graph_print_dot, &graph, &graph.most_drawn);
    if (svg == NULL)
        return;
    html_note(page, "Which call on which place came right after which, and how often. Darker boxes took more time.");
    if (places.hides_numbers)
        html_note(page, "The places are many, so # stands for any number in their names.");
    html_printf(page, "<div class=\"graph\">%s</div>\n", svg);
}
