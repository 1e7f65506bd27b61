/* The directly-follows graph: how often one activity (see activity_names.h) came right after another in a thread. A
 * graph has one side, which may hold several traces, or two sides for comparison. */
#pragma once

#include "analyze/graph/activity_names.h"
#include "base/command/string_table.h"
#include "model/events/trace_set.h"

#include <jansson.h>

/* Nodes are numbered from 1. An edge from 0 leaves the start, and one to 0 reaches the end. */
enum { SIDES = 2, TERMINAL = 0 };

/* One side's calls of an activity. */
struct node_side {
    uint64_t count, bytes;
    double seconds;
    uint64_t cases;       /* how many threads have such calls */
    uint64_t concurrency; /* the most threads in the activity at once, or `cases` if that is unknown */
    uint64_t latest_case;
    struct vector starts, ends; /* doubles */
};

struct node {
    size_t call_length; /* the length of the function's name, at the start of the activity's name */
    struct node_side sides[SIDES];
};

struct graph_edge {
    uint32_t from, to;
    uint64_t counts[SIDES];
};

struct graph {
    struct arena *arena;
    const struct mapping *mapping;
    size_t sides, most_drawn;
    struct string_table nodes; /* by activity */
    struct vector edges;
    struct table edge_places;
    struct graph_side {
        double seconds; /* in I/O calls; a call beneath another is not counted again */
        bool is_timed, is_estimate, knows_concurrency;
    } totals[SIDES];
};

struct graph graph_open(struct arena *arena, const struct mapping *mapping);
/* Adds some traces of a set together, as the next side. Returns false as soon as there are more than `most_nodes`, and
 * the graph is then unusable. */
bool graph_add_side(struct graph *graph, struct analysis *analysis, const struct trace_set *set, size_t first,
                    size_t count, size_t most_nodes);

static inline size_t graph_size(const struct graph *graph)
{
    return graph->nodes.words.count;
}

static inline const char *graph_activity(const struct graph *graph, uint32_t node)
{
    return string_table_at(&graph->nodes, node - 1)->text;
}

static inline struct node *graph_node(const struct graph *graph, uint32_t node)
{
    return ITEM_OF(string_table_at(&graph->nodes, node - 1), struct node);
}

json_t *graph_json(const struct graph *graph);
/* Prints the `most_drawn` nodes of a struct graph that took most time, and the edges among them. */
void graph_print_dot(FILE *out, const void *graph);
