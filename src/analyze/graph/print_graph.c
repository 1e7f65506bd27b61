/* Prints a directly-follows graph as JSON and as DOT. */
#include "analyze/graph/directly_follows.h"
#include "analyze/graph/graphviz.h"
#include "base/command/json_values.h"
#include "base/command/units.h"
#include "base/sort.h"

#include <math.h>

/* Blue and vermilion stay apart for every kind of colour blindness. The labels say it too. */
static const struct {
    const char *line, *fill, *words;
} ONLY_IN[SIDES] = {{"#0072b2", "#cfe6f5", "only in the first"}, {"#d55e00", "#fbdcc4", "only in the second"}};

/* Returns the only side with a count, or -1 if both have one or the graph has a single side. */
static int only_side(const struct graph *graph, uint64_t first, uint64_t second)
{
    return graph->sides < SIDES || (first > 0 && second > 0) ? -1 : first == 0;
}

static void add_comparison(json_t *object, const struct graph *graph, uint64_t first, uint64_t second)
{
    int side = only_side(graph, first, second);
    if (graph->sides == SIDES)
        json_object_update_new(object,
                               json_pack("{s:[I, I], s:s?}", "counts", (json_int_t)first, (json_int_t)second, "only_in",
                                         side < 0    ? NULL
                                         : side == 0 ? "first"
                                                     : "second"));
}

static struct node_side both_sides(const struct node *node)
{
    const struct node_side *a = &node->sides[0], *b = &node->sides[1];
    return (struct node_side){a->count + b->count, a->bytes + b->bytes, a->seconds + b->seconds, a->cases + b->cases,
                              .concurrency = larger(a->concurrency, b->concurrency)};
}

static double share_of(const struct graph *graph, const struct node *node)
{
    return fmin(1, ratio_of(both_sides(node).seconds, graph->totals[0].seconds + graph->totals[1].seconds));
}

static const char *end_name(const struct graph *graph, uint32_t node, const char *terminal)
{
    return node == TERMINAL ? terminal : graph_activity(graph, node);
}

json_t *graph_json(const struct graph *graph)
{
    json_t *nodes = json_array(), *edges = json_array();
    const struct graph_side *last = &graph->totals[graph->sides - 1];
    for (uint32_t i = 1; i <= graph_size(graph); i++) {
        const struct node *node = graph_node(graph, i);
        struct node_side sum = both_sides(node);
        json_t *object =
            json_pack("{s:o, s:I, s:I, s:f, s:f, s:f, s:I, s:I}", "activity", json_text(graph_activity(graph, i)),
                      "count", (json_int_t)sum.count, "bytes", (json_int_t)sum.bytes, "seconds", sum.seconds, "share",
                      share_of(graph, node), "rate", ratio_of((double)sum.bytes, sum.seconds), "cases",
                      (json_int_t)sum.cases, "concurrency", (json_int_t)sum.concurrency);
        add_comparison(object, graph, node->sides[0].count, node->sides[1].count);
        json_array_append_new(nodes, object);
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct graph_edge *edge = &VECTOR_ITEMS(graph->arena, &graph->edges, struct graph_edge)[i];
        uint64_t count = edge->counts[0] + edge->counts[1];
        json_t *object = json_pack("{s:o, s:o, s:I}", "from", json_text(end_name(graph, edge->from, "start")), "to",
                                   json_text(end_name(graph, edge->to, "end")), "count", (json_int_t)count);
        add_comparison(object, graph, edge->counts[0], edge->counts[1]);
        json_array_append_new(edges, object);
    }
    return json_pack("{s:b, s:b, s:o, s:o}", "estimated", graph->totals[0].is_estimate || last->is_estimate,
                     "concurrency_is_bound", !graph->totals[0].knows_concurrency || !last->knows_concurrency, "nodes",
                     nodes, "edges", edges);
}

static void print_side(FILE *out, const struct graph *graph, const struct node_side *side, size_t index)
{
    const struct graph_side *totals = &graph->totals[index];
    fprintf(out, "\\n%s%s call%s",
            graph->sides == 1 ? ""
            : index == 0      ? "first: "
                              : "second: ",
            format_count((double)side->count).text, plural((double)side->count));
    if (totals->is_timed)
        fprintf(out, ", %s of I/O time", format_percent(fmin(1, ratio_of(side->seconds, totals->seconds))).text);
    fputs("\\n", out);
    if (side->bytes > 0 && side->seconds > 0)
        fprintf(out, "%s at %s, ", format_bytes((double)side->bytes).text,
                format_rate((double)side->bytes / side->seconds).text);
    else if (side->bytes > 0)
        fprintf(out, "%s, ", format_bytes((double)side->bytes).text);
    fprintf(out, "%s%s at once", totals->knows_concurrency || side->cases == 1 ? "" : "up to ",
            format_count((double)side->concurrency).text);
}

/* Returns a node's time, or its number of calls if the trace has no times. */
static double load_of(const struct graph *graph, const struct node *node)
{
    return graph->totals[0].is_timed ? both_sides(node).seconds : (double)both_sides(node).count;
}

static void print_node(FILE *out, const struct graph *graph, uint32_t index, double greatest)
{
    static const int LIGHT[] = {0xf7, 0xfb, 0xff}, DARK[] = {0x4a, 0x98, 0xc9}, GREY = 0xb0;
    const struct node *node = graph_node(graph, index);
    int side = only_side(graph, node->sides[0].count, node->sides[1].count);
    fprintf(out, "  n%u [label=\"", index);
    dot_print_text(out, graph->arena, graph_activity(graph, index));
    for (size_t i = 0; i < graph->sides; i++)
        if (node->sides[i].count > 0)
            print_side(out, graph, &node->sides[i], i);
    if (side >= 0) {
        fprintf(out, "\\n%s\", color=\"%s\", fillcolor=\"%s\", penwidth=2", ONLY_IN[side].words, ONLY_IN[side].line,
                ONLY_IN[side].fill);
    } else {
        fputs("\", fillcolor=\"#", out);
        for (size_t i = 0; i < COUNT_OF(LIGHT); i++)
            fprintf(out, "%02x",
                    LIGHT[i] + (int)(((graph->sides == 1 ? DARK[i] : GREY) - LIGHT[i]) *
                                     ratio_of(load_of(graph, node), greatest)));
        fputc('"', out);
    }
    fputs(", tooltip=\"\\L\"];\n", out);
}

static void print_edge(FILE *out, const struct graph *graph, const struct graph_edge *edge)
{
    int side = only_side(graph, edge->counts[0], edge->counts[1]);
    fprintf(out, edge->from == TERMINAL ? "  start" : "  n%u", edge->from);
    fprintf(out, edge->to == TERMINAL ? " -> end" : " -> n%u", edge->to);
    fprintf(out, " [label=\" %s", format_count((double)edge->counts[side == 1]).text);
    if (graph->sides == SIDES && side < 0)
        fprintf(out, " | %s", format_count((double)edge->counts[1]).text);
    fprintf(out, "\", tooltip=\"\\L\", penwidth=%.1f", 1 + log10((double)(edge->counts[0] + edge->counts[1])) / 3);
    if (side >= 0)
        fprintf(out, ", color=\"%s\", fontcolor=\"%s\"%s", ONLY_IN[side].line, ONLY_IN[side].line,
                side == 1 ? ", style=dashed" : "");
    fputs("];\n", out);
}

struct ranked {
    double load;
    uint32_t node;
};

static int heaviest_first(const void *left, const void *right)
{
    double a = ((const struct ranked *)left)->load, b = ((const struct ranked *)right)->load;
    return compare_descending(a, b);
}

void graph_print_dot(FILE *out, const void *data)
{
    const struct graph *graph = data;
    size_t count = graph_size(graph), shown = smaller(count, graph->most_drawn);
    struct ranked *ranked = ARENA_NEW(graph->arena, struct ranked, count + 1);
    bool *is_shown = ARENA_NEW(graph->arena, bool, count + 1);
    for (uint32_t i = 1; i <= count; i++)
        ranked[i - 1] = (struct ranked){load_of(graph, graph_node(graph, i)), i};
    sort_items(graph->arena, ranked, count, sizeof *ranked, heaviest_first);
    is_shown[TERMINAL] = true;
    for (size_t i = 0; i < shown; i++)
        is_shown[ranked[i].node] = true;
    fputs("digraph activities {\n"
          "  graph [fontname=Helvetica, fontsize=11, labelloc=t, ranksep=0.25, nodesep=0.25, tooltip=\" \"];\n"
          "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=10, color=\"#555555\"];\n"
          "  edge [fontname=Helvetica, fontsize=9, color=\"#555555\", arrowsize=0.7];\n",
          out);
    const struct graph_edge *edges = VECTOR_ITEMS(graph->arena, &graph->edges, struct graph_edge);
    bool has_start = false, has_end = false;
    for (const struct graph_edge *edge = edges; edge < edges + graph->edges.count; edge++) {
        has_start |= edge->from == TERMINAL && is_shown[edge->to];
        has_end |= edge->to == TERMINAL && is_shown[edge->from];
    }
    fputs(has_start ? "  start [shape=ellipse, fillcolor=white, height=0.3];\n" : "", out);
    fputs(has_end ? "  end [shape=ellipse, fillcolor=white, height=0.3, peripheries=2];\n" : "", out);
    if (shown < count)
        fprintf(out, "  label=\"The %zu of %s activities with the greatest load\";\n", shown,
                format_count((double)count).text);
    for (uint32_t i = 1; i <= count; i++)
        if (is_shown[i])
            print_node(out, graph, i, ranked[0].load);
    for (const struct graph_edge *edge = edges; edge < edges + graph->edges.count; edge++)
        if (is_shown[edge->from] && is_shown[edge->to])
            print_edge(out, graph, edge);
    fputs("}\n", out);
}
