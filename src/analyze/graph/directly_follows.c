#include "analyze/graph/directly_follows.h"

#include "model/events/events.h"

#include <math.h>
#include <stdlib.h>

/* With more calls than this, the concurrency is given as an upper bound, to limit memory. */
enum { MOST_SPANS = 1 << 22 };

/* Caches the path and node of a token's latest call. */
struct memo {
    int64_t rank; /* 1 + the rank for which the token's label was set */
    struct buffer path;
    uint32_t node;
};

struct builder {
    struct graph *graph;
    struct analysis *analysis;
    size_t side;
    struct memo *memos; /* by token */
    uint32_t *labels;   /* by token */
    bool is_ambiguous;  /* a token of this rank has several labels */
    struct buffer name;
    struct table batched; /* by node and thread: 1 + its position in `sums` */
    struct vector sums;
    uint64_t spans;
    double outermost_seconds, layer_seconds[LAYERS];
};

/* Calls of one activity in one thread. */
struct sum {
    uint32_t node;
    int thread;
    enum layer layer;
    uint64_t count, bytes;
    double seconds, outermost_seconds;
};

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

static void add_edge(uint32_t from, uint32_t to, uint64_t count, void *data)
{
    struct builder *builder = data;
    struct graph *graph = builder->graph;
    uint64_t key = (uint64_t)from << 32 | to, place = table_get(graph->arena, &graph->edge_places, key);
    if (place == 0) {
        *VECTOR_PUSH(graph->arena, &graph->edges, struct graph_edge) = (struct graph_edge){from, to, {0}};
        table_put(graph->arena, &graph->edge_places, key, place = graph->edges.count);
    }
    VECTOR_ITEMS(graph->arena, &graph->edges, struct graph_edge)[place - 1].counts[builder->side] += count;
}

/* Counting the threads relies on each thread's sums being added one after another. */
static struct node_side *add_sum(struct builder *builder, int64_t rank, const struct sum *sum)
{
    struct node_side *side = &graph_node(builder->graph, sum->node)->sides[builder->side];
    uint64_t id = ((uint64_t)rank << 32 | (uint32_t)sum->thread) + 1;
    side->count += sum->count;
    side->bytes += sum->bytes;
    side->seconds += sum->seconds;
    side->cases += side->latest_case != id;
    side->latest_case = id;
    builder->outermost_seconds += sum->outermost_seconds;
    builder->layer_seconds[smaller(sum->layer, LAYERS - 1)] += sum->seconds;
    return side;
}

static void note_batch(const rondo_batch *batch, void *data)
{
    struct builder *builder = data;
    struct arena *arena = &builder->analysis->arena;
    const rondo_call *call = batch->call;
    struct memo *memo = &builder->memos[call->token];
    uint32_t node = node_of(builder, call);
    builder->is_ambiguous |= memo->rank == call->rank + 1 && builder->labels[call->token] != node;
    memo->rank = call->rank + 1;
    builder->labels[call->token] = node;
    if (node == TERMINAL || builder->is_ambiguous)
        return;
    uint64_t key = (uint64_t)node << 32 | (uint32_t)call->thread, place = table_get(arena, &builder->batched, key);
    if (place == 0) {
        *VECTOR_PUSH(arena, &builder->sums, struct sum) =
            (struct sum){node, call->thread, .layer = facts_of(builder->analysis, call)->layer};
        table_put(arena, &builder->batched, key, place = builder->sums.count);
    }
    struct sum *sum = &VECTOR_ITEMS(arena, &builder->sums, struct sum)[place - 1];
    sum->count += batch->count;
    sum->bytes += batch->bytes;
    sum->seconds += batch->seconds;
    sum->outermost_seconds += call->depth == 0 ? batch->seconds : 0;
}

/* Adds a rank from its compressed loops. Returns false if one token has files in several places: the calls must then be
 * walked. */
static bool add_loops(struct builder *builder, int64_t rank, const uint32_t *alike)
{
    struct analysis *analysis = builder->analysis;
    builder->is_ambiguous = false;
    builder->batched = (struct table){0};
    builder->sums = (struct vector){0};
    rondo_cursor_batches(analysis->cursor, rank, alike, note_batch, builder);
    analysis_check_cursor(analysis, analysis->cursor);
    if (builder->is_ambiguous)
        return false;
    for (size_t i = 0; i < builder->sums.count; i++) {
        const struct sum *sum = &VECTOR_ITEMS(&analysis->arena, &builder->sums, struct sum)[i];
        add_sum(builder, rank, sum);
        analysis_count_calls(analysis, sum->count);
    }
    rondo_cursor_successions(analysis->cursor, rank, builder->labels, add_edge, builder);
    return true;
}

static void add_calls(struct builder *builder, int64_t rank)
{
    struct events *events = events_open(builder->analysis, rank, 0);
    uint32_t latest = TERMINAL;
    int thread = 0;
    for (const rondo_event *event; (event = events_step(events)) != NULL;) {
        const rondo_call *call = event->call;
        uint32_t node = node_of(builder, call);
        if (node == TERMINAL)
            continue;
        if (call->thread != thread && latest != TERMINAL)
            add_edge(latest, TERMINAL, 1, builder);
        add_edge(call->thread == thread ? latest : TERMINAL, node, 1, builder);
        latest = node;
        thread = call->thread;
        struct sum sum = {node,         thread,         facts_of(builder->analysis, call)->layer, 1,
                          event->bytes, event->seconds, call->depth == 0 ? event->seconds : 0};
        struct node_side *side = add_sum(builder, rank, &sum);
        if (call->is_timed && builder->spans++ < MOST_SPANS) {
            *VECTOR_PUSH(&builder->analysis->lasting, &side->starts, double) = call->start;
            *VECTOR_PUSH(&builder->analysis->lasting, &side->ends, double) = call->start + call->seconds;
        }
    }
    if (latest != TERMINAL)
        add_edge(latest, TERMINAL, 1, builder);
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
    const rondo_info *info = builder->analysis->info;
    struct graph_side *totals = &builder->graph->totals[builder->side];
    *totals = (struct graph_side){builder->outermost_seconds, info->timed, !info->has_exact_times,
                                  info->has_exact_times && builder->spans <= MOST_SPANS};
    /* The sum of outermost calls is too low if a filter has left those out. */
    for (size_t layer = 0; layer < LAYERS; layer++)
        totals->seconds = fmax(totals->seconds, builder->layer_seconds[layer]);
    for (uint32_t node = 1; node <= graph_size(builder->graph); node++) {
        struct node_side *side = &graph_node(builder->graph, node)->sides[builder->side];
        side->concurrency = totals->knows_concurrency && side->cases > 1
                                ? most_at_once(&builder->analysis->lasting, side)
                                : side->cases;
    }
}

bool graph_add_trace_within(struct graph *graph, struct analysis *analysis, size_t most_nodes)
{
    struct arena *arena = &analysis->lasting;
    size_t tokens = rondo_index_count(analysis->trace), functions = rondo_function_count(analysis->trace);
    struct builder builder = {graph,
                              analysis,
                              graph->sides++,
                              ARENA_NEW(arena, struct memo, tokens),
                              ARENA_NEW(arena, uint32_t, tokens),
                              .name.arena = arena};
    uint32_t *alike = ARENA_NEW(arena, uint32_t, functions + 1);
    for (size_t i = 0; i < functions; i++) {
        const struct facts *facts = &analysis->facts[i];
        alike[i] = facts->is_admitted && (facts->classes & RONDO_IO) ? param_bit(facts->file) : RONDO_LEAVE_OUT;
    }
    for (int64_t rank = -1; analysis_next_rank(analysis, &rank);) {
        if (analysis->info->has_exact_times || !add_loops(&builder, rank, alike))
            add_calls(&builder, rank);
        if (graph_size(graph) > most_nodes)
            return false;
    }
    finish_side(&builder);
    return true;
}

void graph_add_trace(struct graph *graph, struct analysis *analysis)
{
    graph_add_trace_within(graph, analysis, SIZE_MAX);
}
