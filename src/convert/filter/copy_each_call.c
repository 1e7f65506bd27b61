#include "convert/filter/copy_each_call.h"

#include "model/events/events.h"
#include "model/stored_form.h"
#include "model/stream_order.h"

struct trace_copy {
    struct analysis *analysis;
    struct stored_trace original;
    struct writer *writer;
    struct aliases *aliases;
    const struct call_ranges *ranges; /* may be NULL */
    const struct call_range *range;   /* of the current stream */
    bool is_whole, lacks_mpi_calls;
    uint64_t calls;
    struct slice *descriptors;       /* by function */
    struct call_template *templates; /* by token */
    struct vector used;              /* the tokens whose templates the current stream has made */
    bool is_slow_call_copied[TIMING_SLOW_CALLS];
    struct string_table texts;
    struct vector sources;
    struct events *events;
    const rondo_event *event; /* the next event to copy */
};

static void note_source(const struct stored_stream *stream, void *data)
{
    struct trace_copy *copy = data;
    struct arena *arena = &copy->analysis->arena;
    const char *host = arena_string(arena, stream->host, strlen(stream->host));
    struct stored_stream *source = VECTOR_PUSH(arena, &copy->sources, struct stored_stream);
    *source = *stream;
    source->host = host;
}

ALWAYS_INLINE struct call_template *template_of(struct trace_copy *copy, size_t token)
{
    struct call_template *template = &copy->templates[token];
    if (LIKELY(template->layout != NULL))
        return template;
    const rondo_trace *trace = copy->analysis->trace;
    const rondo_function *function = stored_function(trace, token);
    *VECTOR_PUSH(&copy->analysis->lasting, &copy->used, size_t) = token;
    *template = writer_template(copy->writer, copy->descriptors[function->index], stored_layout(function),
                                stored_site(trace, token));
    return template;
}

static void put_anonymized(struct trace_copy *copy, const rondo_event *event, size_t depth)
{
    rondo_call call = *event->call;
    rondo_arg args[DESCRIPTOR_MOST_PARAMS];
    struct call_template *template = template_of(copy, call.token);
    for (size_t i = 0; i < call.function->param_count; i++) {
        args[i] = call.args[i];
        if (template->layout->params[i].kind->coding != CODING_TEXT || args[i].value <= 0)
            continue;
        /* The next alias overwrites this one, so it needs a copy. Texts repeat, and the table keeps one copy of each.
         */
        args[i].text = string_table_add(&copy->texts, alias_of_text(copy->aliases, event->call, i))->text;
        args[i].value = (int64_t)strlen(args[i].text);
    }
    call.args = args;
    writer_put(copy->writer, template, &call, depth, event->start, event->seconds);
}

static const struct call_range *range_in(const struct trace_copy *copy, const struct table *table, uint64_t key)
{
    ref found = (ref)table_get(&copy->analysis->lasting, table, key);
    return found == 0 ? NULL : arena_at(&copy->analysis->lasting, found);
}

/* What came before the part has happened by the time that it is replayed. */
static void copy_edge_within(struct trace_copy *copy, struct edge edge)
{
    const struct call_range *source =
        edge.stream_id < 0 ? NULL : range_in(copy, &copy->ranges->by_stream_id, (uint64_t)edge.stream_id);
    if (source != NULL && (uint64_t)edge.count > source->first)
        edge.count = (int64_t)(smaller((uint64_t)edge.count, source->end) - source->first);
    else if (edge.stream_id != EDGE_BARRIER && edge.stream_id != EDGE_BUSY)
        return;
    /* The first call has no gap before it any more. */
    edge.lag = edge.at == 0 && copy->range->first > 0 ? 0 : edge.lag;
    if (edge.stream_id != EDGE_BUSY || edge.lag != 0)
        stream_add_edge(&copy->writer->stream, edge);
}

/* An ordinary edge counts another stream's calls, so it stays true only if every call is kept. Otherwise only barrier
 * edges are copied, each to the next call that is kept. */
static void copy_edges(struct trace_copy *copy, uint64_t position, bool is_kept, int64_t *barrier)
{
    struct stream *stream = &copy->writer->stream;
    int64_t at = is_kept ? (int64_t)stream->state->order.calls : 0;
    order_new_stream(copy->analysis->cursor);
    for (struct edge edge; order_next_edge(copy->analysis->cursor, position, &edge);) {
        if (copy->ranges != NULL && is_kept)
            copy_edge_within(copy, (struct edge){at, edge.stream_id, edge.count, edge.lag});
        else if (copy->is_whole)
            stream_add_edge(stream, (struct edge){at, edge.stream_id, edge.count, edge.lag});
        else if (copy->ranges == NULL && edge.stream_id == EDGE_BARRIER && edge.count > *barrier)
            *barrier = edge.count;
    }
    if (is_kept && *barrier > 0) {
        stream_add_edge(stream, (struct edge){at, EDGE_BARRIER, *barrier, 0});
        *barrier = 0;
    }
}

static void copy_calls(struct trace_copy *copy, uint64_t stream)
{
    const struct call_range *range = copy->range;
    double shift = range == NULL ? 0 : range->start - range->estimate - copy->ranges->start;
    size_t kept_above[EVENT_DEPTHS + 1] = {0};
    int64_t barrier = 0;
    for (uint64_t position = 0; copy->event != NULL && copy->event->call->stream == stream; position++) {
        const rondo_event *event = copy->event;
        const rondo_call *call = event->call;
        bool is_kept = copy->ranges == NULL ? analysis_admits(copy->analysis, call)
                                            : range != NULL && position >= range->first && position < range->end;
        size_t level = smaller(copy->events->open - 1, EVENT_DEPTHS - 1), depth = kept_above[level];
        kept_above[level + 1] = depth + is_kept;
        copy_edges(copy, position, is_kept, &barrier);
        copy->calls += is_kept;
        if (!is_kept)
            copy->lacks_mpi_calls |= layer_is_mpi(facts_of(copy->analysis, call)->layer);
        else if (copy->aliases != NULL)
            put_anonymized(copy, event, depth);
        else
            writer_put(copy->writer, template_of(copy, call->token), call, depth, event->start + shift, event->seconds);
        copy->event = events_step(copy->events);
    }
}

/* The copied calls have mean durations, which would hide the slowest calls. So the original's list of them is copied. A
 * filter by file might have dropped those very calls, so the list then stays empty. */
static void copy_slow_calls(struct trace_copy *copy, struct stream_state *state)
{
    const struct timing *timing = copy->original.timing;
    memset(state->slow, 0, sizeof state->slow);
    for (size_t i = 0; i < timing->slow_count && !copy->analysis->filter->has_pattern; i++) {
        const struct slow_call *call = &timing->slow[i];
        const struct token *token = copy->templates[call->token].token;
        if (call->rank != state->rank || token == NULL || copy->is_slow_call_copied[i])
            continue;
        uint64_t start = writer_ticks(copy->writer, call->start / 1e9);
        uint64_t end = writer_ticks(copy->writer, (call->start + call->duration) / 1e9);
        stream_note_slow(state, arena_ref(&copy->writer->stream.arena, token), start, end - start);
        copy->is_slow_call_copied[i] = true;
    }
}

static void copy_stop(struct trace_copy *copy, const struct stored_stream *source, struct stream_state *state)
{
    state->stop = (enum stop)source->stop;
    for (size_t i = 0; i < 2 && source->active_calls[i] != 0; i++)
        state->active_calls[i] = active_call_of(&template_of(copy, source->active_calls[i] - 1)->key);
}

static void copy_stream(struct trace_copy *copy, int64_t rank, const struct stored_stream *source)
{
    const struct analysis *analysis = copy->analysis;
    bool is_first = copy->writer->pile.count == 0;
    copy->range = copy->ranges == NULL ? NULL : range_in(copy, &copy->ranges->by_stream, source->stream);
    if (copy->ranges != NULL && copy->range == NULL) {
        copy_calls(copy, source->stream);
        return;
    }
    int64_t start = copy->range == NULL ? source->start : (int64_t)((copy->range->start - copy->ranges->start) * 1e6);
    struct stream_state *state = writer_begin(copy->writer, rank, source->thread, source->host, (double)start * 1e-6);
    state->order.start = (uint64_t)start;
    state->order.stream_id = (uint64_t)source->stream_id;
    state->order.end_clock = (uint64_t)source->end_clock;
    state->process = (uint64_t)source->process;
    state->lost = is_first ? analysis->info->lost_calls : 0;
    state->skipped = is_first ? analysis->info->skipped_calls : 0;
    copy_calls(copy, source->stream);
    if (!analysis->info->has_exact_times && copy->ranges == NULL)
        copy_slow_calls(copy, state);
    copy_stop(copy, source, state);
    writer_end(copy->writer);
    while (copy->used.count > 0)
        copy->templates[VECTOR_ITEMS(&analysis->lasting, &copy->used, size_t)[--copy->used.count]] =
            (struct call_template){0};
}

/* A rank that is filtered out stays in the trace without calls, so that the other ranks keep their numbers. */
static void copy_rank(struct trace_copy *copy, int64_t rank, int64_t new_rank)
{
    struct analysis *analysis = copy->analysis;
    bool is_kept = filter_admits_rank(analysis->filter, rank);
    arena_reset(&analysis->arena);
    copy->sources = (struct vector){0};
    stored_visit_streams(analysis->cursor, rank, note_source, copy);
    analysis_check_cursor(analysis, analysis->cursor);
    copy->lacks_mpi_calls |= !is_kept && !analysis->info->is_process_tree;
    copy->events = is_kept ? events_open(analysis, rank, NEEDS_STARTS) : NULL;
    copy->event = is_kept ? events_step(copy->events) : NULL;
    for (size_t i = 0; i < copy->sources.count; i++)
        copy_stream(copy, new_rank, &VECTOR_ITEMS(&analysis->arena, &copy->sources, struct stored_stream)[i]);
}

struct copied_calls copy_each_call(struct analysis *analysis, struct aliases *aliases, const struct call_ranges *ranges,
                                   struct writer *writer)
{
    const rondo_info *info = analysis->info;
    struct arena *arena = &analysis->lasting;
    struct trace_copy *copy = ARENA_NEW(arena, struct trace_copy, 1);
    *copy = (struct trace_copy){analysis,
                                stored_trace(analysis->trace),
                                writer,
                                aliases,
                                ranges,
                                .is_whole = ranges == NULL && filter_admits_all(analysis->filter),
                                .descriptors = ARENA_NEW(arena, struct slice, rondo_function_count(analysis->trace)),
                                .templates = ARENA_NEW(arena, struct call_template, rondo_index_count(analysis->trace)),
                                .texts = STRING_TABLE_OF(arena, char)};
    const struct calls_section *calls = copy->original.calls;
    for (size_t e = 0; e < calls->entity_count; e++)
        if (calls->entities[e].type == ENTITY_FUNCTION)
            copy->descriptors[stored_function(analysis->trace, e)->index] = calls->entities[e].bytes;
    *writer = (struct writer){analysis,
                              info->timed,
                              info->has_exact_times,
                              ranges != NULL ? ranges->seconds : info->seconds,
                              aliases != NULL ? aliases_renaming(aliases).path : NULL,
                              aliases,
                              .ranks = ranges != NULL ? ranges->ranks.count : (uint64_t)info->ranks};
    writer_open(writer);
    for (int64_t rank = 0; rank < (int64_t)writer->ranks; rank++)
        copy_rank(copy, ranges != NULL ? VECTOR_ITEMS(arena, &ranges->ranks, int64_t)[rank] : rank, rank);
    progress_clear(&analysis->progress);
    return (struct copied_calls){copy->calls, copy->lacks_mpi_calls};
}
