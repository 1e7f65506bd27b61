#include "convert/filter/filtered_trace.h"

#include "convert/filter/anonymize.h"
#include "convert/trace_writer.h"
#include "model/events/events.h"
#include "model/stored_form.h"
#include "model/stream_order.h"

struct excerpt {
    struct analysis *analysis;
    struct stored_trace original;
    struct writer writer;
    struct aliases aliases;
    bool anonymizes, is_whole, lacks_mpi_calls;
    uint64_t calls;
    struct slice *descriptors; /* by function */
    struct pen *pens;          /* by token */
    struct vector used;        /* the tokens that have one */
    bool is_carried[TIMING_SLOW_CALLS];
    struct string_table texts;
    struct vector sources;
    struct events *events;
    const rondo_event *event; /* the next one */
};

static const char *rename_path(void *aliases, const char *path)
{
    return alias_of_path(aliases, path);
}

static void note_source(const struct stored_stream *stream, void *data)
{
    struct excerpt *excerpt = data;
    struct arena *arena = &excerpt->analysis->arena;
    const char *host = arena_string(arena, stream->host, strlen(stream->host));
    struct stored_stream *source = VECTOR_PUSH(arena, &excerpt->sources, struct stored_stream);
    *source = *stream;
    source->host = host;
}

ALWAYS_INLINE struct pen *pen_of(struct excerpt *excerpt, size_t token)
{
    struct pen *pen = &excerpt->pens[token];
    if (LIKELY(pen->layout != NULL))
        return pen;
    const rondo_trace *trace = excerpt->analysis->trace;
    const rondo_function *function = stored_function(trace, token);
    *VECTOR_PUSH(&excerpt->analysis->lasting, &excerpt->used, size_t) = token;
    *pen = writer_pen(&excerpt->writer, excerpt->descriptors[function->index], stored_layout(function),
                      stored_site(trace, token));
    return pen;
}

static void put_disguised(struct excerpt *excerpt, const rondo_event *event, size_t depth)
{
    rondo_call call = *event->call;
    rondo_arg args[SCHEMA_MOST_PARAMS];
    struct pen *pen = pen_of(excerpt, call.token);
    for (size_t i = 0; i < call.function->param_count; i++) {
        args[i] = call.args[i];
        if (pen->layout->params[i].kind->coding != CODING_TEXT || args[i].value <= 0)
            continue;
        /* Texts repeat, so this keeps one copy of each while the next is worked out. */
        args[i].text = string_table_add(&excerpt->texts, alias_of_text(&excerpt->aliases, event->call, i))->text;
        args[i].value = (int64_t)strlen(args[i].text);
    }
    call.args = args;
    writer_put(&excerpt->writer, pen, &call, depth, event->start, event->seconds);
}

/* An edge counts another actor's calls, so it holds only if all are kept. A gate moves to the next call that is. */
static void carry_edges(struct excerpt *excerpt, uint64_t position, bool is_kept, int64_t *gate)
{
    struct stream *stream = &excerpt->writer.stream;
    int64_t at = (int64_t)stream->state->order.calls;
    order_new_stream(excerpt->analysis->cursor);
    for (struct edge edge; order_next_edge(excerpt->analysis->cursor, position, &edge);) {
        if (excerpt->is_whole)
            stream_add_edge(stream, (struct edge){at, edge.stream_id, edge.count, edge.lag});
        else if (edge.stream_id == EDGE_BARRIER && edge.count > *gate)
            *gate = edge.count;
    }
    if (is_kept && *gate > 0) {
        stream_add_edge(stream, (struct edge){at, EDGE_BARRIER, *gate, 0});
        *gate = 0;
    }
}

static void copy_calls(struct excerpt *excerpt, uint64_t stream)
{
    size_t kept_above[EVENT_DEPTHS + 1] = {0};
    int64_t gate = 0;
    for (uint64_t position = 0; excerpt->event != NULL && excerpt->event->call->stream == stream; position++) {
        const rondo_event *event = excerpt->event;
        const rondo_call *call = event->call;
        bool is_kept = analysis_admits(excerpt->analysis, call);
        size_t level = smaller(excerpt->events->open - 1, EVENT_DEPTHS - 1), depth = kept_above[level];
        kept_above[level + 1] = depth + is_kept;
        carry_edges(excerpt, position, is_kept, &gate);
        excerpt->calls += is_kept;
        if (!is_kept)
            excerpt->lacks_mpi_calls |= layer_is_mpi(facts_of(excerpt->analysis, call)->layer);
        else if (excerpt->anonymizes)
            put_disguised(excerpt, event, depth);
        else
            writer_put(&excerpt->writer, pen_of(excerpt, call->token), call, depth, event->start, event->seconds);
        excerpt->event = events_step(excerpt->events);
    }
}

/* Means have stood in for the durations, so the slowest calls are the original's, where they are sure to be kept. */
static void carry_slow_calls(struct excerpt *excerpt, struct stream_state *state)
{
    const struct timing *timing = excerpt->original.timing;
    memset(state->slow, 0, sizeof state->slow);
    for (size_t i = 0; i < timing->slow_count && !excerpt->analysis->filter->has_pattern; i++) {
        const struct slow_call *call = &timing->slow[i];
        const struct token *token = excerpt->pens[call->token].token;
        if (call->rank != state->rank || token == NULL || excerpt->is_carried[i])
            continue;
        uint64_t start = writer_ticks(&excerpt->writer, call->start / 1e9);
        uint64_t end = writer_ticks(&excerpt->writer, (call->start + call->duration) / 1e9);
        stream_note_slow(state, arena_ref(&excerpt->writer.stream.arena, token), start, end - start);
        excerpt->is_carried[i] = true;
    }
}

static void carry_stop(struct excerpt *excerpt, const struct stored_stream *source, struct stream_state *state)
{
    state->stop = (enum stop)source->stop;
    for (size_t i = 0; i < 2 && source->under_way[i] != 0; i++)
        state->under_way[i] = active_call_of(&pen_of(excerpt, source->under_way[i] - 1)->key);
}

static void copy_stream(struct excerpt *excerpt, int64_t rank, const struct stored_stream *source)
{
    const struct analysis *analysis = excerpt->analysis;
    bool is_first = excerpt->writer.pile.count == 0;
    struct stream_state *state =
        writer_begin(&excerpt->writer, rank, source->thread, source->host, (double)source->start * 1e-6);
    state->order.start = (uint64_t)source->start;
    state->order.stream_id = (uint64_t)source->stream_id;
    state->order.end_clock = (uint64_t)source->end_clock;
    state->process = (uint64_t)source->process;
    state->lost = is_first ? analysis->info->lost_calls : 0;
    state->skipped = is_first ? analysis->info->skipped_calls : 0;
    copy_calls(excerpt, source->stream);
    if (!analysis->info->has_exact_times)
        carry_slow_calls(excerpt, state);
    carry_stop(excerpt, source, state);
    writer_end(&excerpt->writer);
    while (excerpt->used.count > 0)
        excerpt->pens[VECTOR_ITEMS(&analysis->lasting, &excerpt->used, size_t)[--excerpt->used.count]] =
            (struct pen){0};
}

/* A rank that is left out stays, without calls, so that the others keep their numbers and their peers. */
static void copy_rank(struct excerpt *excerpt, int64_t rank)
{
    struct analysis *analysis = excerpt->analysis;
    bool is_kept = filter_admits_rank(analysis->filter, rank);
    arena_reset(&analysis->arena);
    excerpt->sources = (struct vector){0};
    stored_visit_streams(analysis->cursor, rank, note_source, excerpt);
    analysis_check_cursor(analysis, analysis->cursor);
    excerpt->lacks_mpi_calls |= !is_kept && !analysis->info->is_process_tree;
    excerpt->events = is_kept ? events_open(analysis, rank, NEEDS_STARTS) : NULL;
    excerpt->event = is_kept ? events_step(excerpt->events) : NULL;
    for (size_t i = 0; i < excerpt->sources.count; i++)
        copy_stream(excerpt, rank, &VECTOR_ITEMS(&analysis->arena, &excerpt->sources, struct stored_stream)[i]);
}

/* Whoever mounts a FUSE file system chooses the rest of its type, as in "fuse.project7". */
static const char *disguise_mounts(struct excerpt *excerpt)
{
    const rondo_info *info = excerpt->analysis->info;
    const char *text = "";
    for (size_t i = 0; i < info->mount_count; i++)
        text = analysis_print(&excerpt->analysis->arena, "%s%s %.*s\n", text,
                              alias_of_path(&excerpt->aliases, info->mounts[i].path),
                              (int)strcspn(info->mounts[i].type, "."), info->mounts[i].type);
    return text;
}

static struct slice notes_of(struct excerpt *excerpt)
{
    struct arena *arena = &excerpt->analysis->lasting;
    const struct calls_section *part = excerpt->original.calls;
    struct buffer notes = {.arena = arena};
    for (const struct entity *entity = part->entities; entity < part->entities + part->entity_count; entity++) {
        if (entity->type != ENTITY_NOTE || entity->bytes.size == 0)
            continue;
        struct buffer note = {.arena = arena};
        const char *texts = arena_string(arena, entity->bytes.data, entity->bytes.size);
        write_bytes(&note, texts, 1);
        for (const char *text = texts + 1; text < texts + entity->bytes.size; text += strlen(text) + 1) {
            const char *shown = excerpt->anonymizes ? alias_of_path(&excerpt->aliases, text) : text;
            write_bytes(&note, "", text > texts + 1);
            write_bytes(&note, shown, strlen(shown));
        }
        write_slice(&notes, buffer_slice(&note));
    }
    return buffer_slice(&notes);
}

static struct job job_of(struct excerpt *excerpt)
{
    const rondo_info *info = excerpt->analysis->info;
    struct job job = excerpt->original.job;
    job.run = 0;
    job.ranks = (uint64_t)info->ranks;
    job.finished &= !info->is_partial || excerpt->original.has_stops;
    job.is_filtered |= excerpt->calls < info->calls;
    job.lacks_mpi_calls |= excerpt->lacks_mpi_calls;
    if (excerpt->anonymizes) {
        job.command = job.user = "anonymous";
        job.id = "";
        job.uid = 0;
        job.mounts = disguise_mounts(excerpt);
    }
    return job;
}

struct filtered_size filtered_trace_write(struct analysis *analysis, bool anonymizes, const char *path)
{
    const rondo_info *info = analysis->info;
    const struct filter *filter = analysis->filter;
    struct arena *arena = &analysis->lasting;
    struct excerpt *excerpt = ARENA_NEW(arena, struct excerpt, 1);
    *excerpt =
        (struct excerpt){analysis,
                         stored_trace(analysis->trace),
                         {analysis, info->timed, info->has_exact_times, info->seconds, anonymizes ? rename_path : NULL,
                          .context = &excerpt->aliases, .ranks = (uint64_t)info->ranks},
                         aliases_open(arena),
                         anonymizes,
                         .is_whole = filter->range_count == 0 && filter->layers == 0 && !filter->has_pattern,
                         .descriptors = ARENA_NEW(arena, struct slice, rondo_function_count(analysis->trace)),
                         .pens = ARENA_NEW(arena, struct pen, rondo_index_count(analysis->trace)),
                         .texts = STRING_TABLE_OF(arena, char)};
    const struct calls_section *calls = excerpt->original.calls;
    for (size_t e = 0; e < calls->entity_count; e++)
        if (calls->entities[e].type == ENTITY_FUNCTION)
            excerpt->descriptors[stored_function(analysis->trace, e)->index] = calls->entities[e].bytes;
    writer_open(&excerpt->writer);
    for (int64_t rank = 0; rank < info->ranks; rank++)
        copy_rank(excerpt, rank);
    progress_clear(&analysis->progress);
    if (excerpt->calls == 0 && !excerpt->is_whole)
        analysis_fail(analysis, "no call of the trace passes the filter, so %s was not written", path);
    excerpt->writer.notes = notes_of(excerpt);
    struct job job = job_of(excerpt);
    return (struct filtered_size){excerpt->calls, writer_save(&excerpt->writer, &job, path)};
}
