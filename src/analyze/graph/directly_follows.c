#include "analyze/graph/directly_follows.h"

#include "model/events/passes.h"

#include <math.h>
#include <stdlib.h>

/* With more calls than this, the concurrency is given as an upper bound, to limit memory. */
enum { MOST_SPANS = 1 << 22 };

/* Caches the path and node of a token's latest call. */
struct memo {
    struct buffer path;
    uint32_t node;
};

struct builder {
    struct graph *graph;
    struct analysis *analysis;
    double offset;  /* of the current trace on the common clock */
    uint64_t trace; /* its number */
    size_t side;
    struct memo *memos; /* by token */
    struct buffer name;
    size_t most_nodes;
    int thread;
    uint32_t latest; /* the node of that thread's last call */
    uint64_t spans;
    double outermost_seconds, layer_seconds[LAYERS];
};

/* A call's notes: its node, the node before it, and that of the last call of the thread before. */
enum { NOTE_NODE, NOTE_FROM, NOTE_ENDED };

struct graph graph_open(struct arena *arena, const struct mapping *mapping)
{
    return (struct graph){arena, mapping, .nodes = STRING_TABLE_OF(arena, struct node)};
}

/* Returns a call's node, or TERMINAL if the graph leaves the call out. */
static uint32_t node_of(struct builder *builder, const rondo_call *call)
{
    struct memo *memo = &builder->memos[call->token];
    if (call->file == NULL || (facts_of(builder->analysis, call)->classes & RONDO_IO) == 0 ||
        !analysis_admits(builder->analysis, call))
        return TERMINAL;
    if (memo->node != TERMINAL && strcmp((const char *)memo->path.data, call->file) == 0)
        return memo->node;
    struct buffer *name = &builder->name;
    name->size = memo->path.size = 0;
    memo->path.arena = name->arena;
    write_bytes(&memo->path, call->file, strlen(call->file) + 1);
    write_bytes(name, call->function->name, strlen(call->function->name));
    write_bytes(name, "+", 1);
    mapping_write_place(builder->graph->mapping, call->file, name);
    write_bytes(name, "", 1);
    struct string_entry *word = string_table_add(&builder->graph->nodes, (const char *)name->data);
    ITEM_OF(word, struct node)->call_length = strlen(call->function->name);
    return memo->node = (uint32_t)word->index + 1;
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t to, uint64_t count)
{
    struct graph *graph = builder->graph;
    uint64_t key = (uint64_t)from << 32 | to, place = table_get(graph->arena, &graph->edge_places, key);
    if (place == 0) {
        *VECTOR_PUSH(graph->arena, &graph->edges, struct graph_edge) = (struct graph_edge){from, to, {0}};
        table_put(graph->arena, &graph->edge_places, key, place = graph->edges.count);
    }
    VECTOR_ITEMS(graph->arena, &graph->edges, struct graph_edge)[place - 1].counts[builder->side] += count;
}

static bool follow(struct visit *visit, struct like_calls *calls, void *data)
{
    struct builder *builder = data;
    uint32_t node = node_of(builder, calls->call);
    if (node == TERMINAL)
        return false;
    if (graph_size(builder->graph) > builder->most_nodes)
        visit_stop(visit);
    calls->notes[NOTE_NODE] = node;
    calls->notes[calls->call->thread == builder->thread ? NOTE_FROM : NOTE_ENDED] = builder->latest;
    builder->thread = calls->call->thread;
    builder->latest = node;
    return true;
}

static void add(const struct like_calls *calls, void *data)
{
    struct builder *builder = data;
    const rondo_call *call = calls->call;
    uint32_t node = (uint32_t)calls->notes[NOTE_NODE];
    uint64_t count = like_calls_total(calls),
             id = hash_pair(builder->trace, (uint64_t)call->rank << 32 | (uint32_t)call->thread);
    double seconds = calls->seconds * (double)count;
    if (calls->notes[NOTE_ENDED] != TERMINAL)
        add_edge(builder, (uint32_t)calls->notes[NOTE_ENDED], TERMINAL, count);
    add_edge(builder, (uint32_t)calls->notes[NOTE_FROM], node, count);
    struct node_side *side = &graph_node(builder->graph, node)->sides[builder->side];
    side->count += count;
    side->bytes += calls->bytes * count;
    side->seconds += seconds;
    side->cases += side->latest_case != id ? calls->ranks.count : 0;
    side->latest_case = id;
    builder->outermost_seconds += call->depth == 0 ? seconds : 0;
    builder->layer_seconds[smaller(facts_of(builder->analysis, call)->layer, LAYERS - 1)] += seconds;
    if (call->is_timed && builder->spans++ < MOST_SPANS) {
        *VECTOR_PUSH(builder->graph->arena, &side->starts, double) = builder->offset + call->start;
        *VECTOR_PUSH(builder->graph->arena, &side->ends, double) = builder->offset + call->start + call->seconds;
    }
}

static void end(struct like_ranks ranks, void *data)
{
    struct builder *builder = data;
    if (builder->latest != TERMINAL)
        add_edge(builder, builder->latest, TERMINAL, ranks.count);
    builder->latest = TERMINAL;
}

static int earlier_first(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static uint64_t most_at_once(struct arena *arena, const struct node_side *side)
{
    /* Calls that only touch do not overlap, however their times were rounded. */
    static const double SLACK = 1e-8;
    double *starts = VECTOR_ITEMS(arena, &side->starts, double), *ends = VECTOR_ITEMS(arena, &side->ends, double);
    uint64_t most = 1;
    qsort(starts, side->starts.count, sizeof *starts, earlier_first);
    qsort(ends, side->ends.count, sizeof *ends, earlier_first);
    for (size_t begun = 0, ended = 0; begun < side->starts.count; begun++) {
        while (ended < begun && ends[ended] <= starts[begun] + SLACK)
            ended++;
        most = larger(most, begun + 1 - ended);
    }
    return smaller(most, side->cases);
}

static void finish_side(struct builder *builder)
{
    struct graph_side *totals = &builder->graph->totals[builder->side];
    totals->seconds = builder->outermost_seconds;
    totals->knows_concurrency = !totals->is_estimate && builder->spans <= MOST_SPANS;
    /* The sum of outermost calls is too low if a filter has left those out. */
    for (size_t layer = 0; layer < LAYERS; layer++)
        totals->seconds = fmax(totals->seconds, builder->layer_seconds[layer]);
    for (uint32_t node = 1; node <= graph_size(builder->graph); node++) {
        struct node_side *side = &graph_node(builder->graph, node)->sides[builder->side];
        side->concurrency =
            totals->knows_concurrency && side->cases > 1 ? most_at_once(builder->graph->arena, side) : side->cases;
    }
}

static void add_trace(struct analysis *analysis, const struct set_member *member, void *data)
{
    struct builder *builder = data;
    struct graph *graph = builder->graph;
    size_t functions = rondo_function_count(analysis->trace);
    builder->analysis = analysis;
    builder->offset = member->offset;
    builder->trace++;
    builder->memos = ARENA_NEW(&analysis->lasting, struct memo, rondo_index_count(analysis->trace));
    builder->name = (struct buffer){.arena = &analysis->lasting};
    graph->totals[builder->side].is_timed |= member->info->timed;
    graph->totals[builder->side].is_estimate |= !member->info->has_exact_times;
    uint32_t *params = params_of_files(analysis);
    for (size_t i = 0; i < functions; i++)
        if (!analysis->facts[i].is_admitted || !(analysis->facts[i].classes & RONDO_IO))
            params[i] = RONDO_LEAVE_OUT;
    /* By default a place has all of a number or none of it, so two ranks or rounds show whether their files share one.
     */
    bool is_mapped = graph->mapping->map_count + graph->mapping->pattern_count > 0;
    struct visit_needs needs = {params, .has_seconds = true, .files = is_mapped ? FILES_APART : FILES_OF_ANY};
    analysis_visit(analysis, (struct pass){needs, NULL, follow, add, end, builder});
}

bool graph_add_side(struct graph *graph, struct analysis *analysis, const struct trace_set *set, size_t first,
                    size_t count, size_t most_nodes)
{
    struct builder builder = {graph, .side = graph->sides++, .most_nodes = most_nodes};
    for (size_t m = first; m < first + count && graph_size(graph) <= most_nodes; m++)
        analyze_member(analysis, set, &set->members[m], add_trace, &builder);
    if (graph_size(graph) > most_nodes)
        return false;
    finish_side(&builder);
    return true;
}
