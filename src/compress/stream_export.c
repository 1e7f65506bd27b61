/* Turns the image of one stream into a bundle (see merge.h). It exports only the entities that the calls use. */
#include "compress/stream_export.h"

#include "compress/cyclic_lists.h"
#include "compress/peer_coding.h"
#include "compress/series.h"
#include "compress/stream_field.h"
#include "compress/stream_recorder.h"
#include "compress/times/mean_times_export.h"
#include "compress/times/replay_pacing_export.h"
#include "compress/unfinished_calls.h"

/* A guess at how much of an image makes one entity. Growing in steps would touch twice as many pages. */
enum { BYTES_FOR_ENTITY = 896, MOST_RESERVED = (1 << 15) - 1 };

struct exporter {
    const struct arena *image;
    const struct stream_state *state;
    struct arena *arena;
    struct vector entities;
    struct vector sources; /* each entity's object in the image */
    struct table numbers;  /* 1 + the entity of each object */
};

static uint32_t add_entity(struct exporter *exporter, ref source, struct entity entity)
{
    *VECTOR_PUSH(exporter->arena, &exporter->entities, struct entity) = entity;
    *VECTOR_PUSH(exporter->arena, &exporter->sources, ref) = source;
    table_put(exporter->arena, &exporter->numbers, source, exporter->entities.count);
    return (uint32_t)exporter->entities.count - 1;
}

/* Returns 1 + the object's entity, or 0 if it has none yet. */
static uint32_t exported(const struct exporter *exporter, uint64_t source)
{
    return source == 0 ? 0 : (uint32_t)table_get(exporter->arena, &exporter->numbers, source);
}

static struct entity new_entity(struct exporter *exporter, enum entity_type type, size_t refs, size_t fields)
{
    uint32_t *ref_room = ARENA_NEW(exporter->arena, uint32_t, refs);
    return (struct entity){type, {NULL, 0}, refs, fields, ref_room, ARENA_NEW(exporter->arena, struct field, fields)};
}

static struct slice series_of(struct exporter *exporter, const struct arena *arena, const struct column *column)
{
    return column_series(arena, column, exporter->arena);
}

static struct field constant_field(struct exporter *exporter, int64_t value, size_t link)
{
    return field_of_series(exporter->arena, series_of_constant(exporter->arena, value), link);
}

static struct slice text_bytes(const struct exporter *exporter, ref source)
{
    const struct text *text = arena_at(exporter->image, source);
    return (struct slice){text->bytes, text->size};
}

static uint32_t export_text(struct exporter *exporter, ref source, enum entity_type type)
{
    if (exported(exporter, source) != 0)
        return exported(exporter, source) - 1;
    struct entity entity = new_entity(exporter, type, 0, 0);
    entity.bytes = text_bytes(exporter, source);
    return add_entity(exporter, source, entity);
}

static uint32_t export_site(struct exporter *exporter, ref source)
{
    if (exported(exporter, source) != 0)
        return exported(exporter, source) - 1;
    struct slice bytes = text_bytes(exporter, source);
    const struct site_frame *frames = (const void *)bytes.data;
    struct entity entity = new_entity(exporter, ENTITY_SITE, bytes.size / sizeof *frames, 0);
    struct buffer offsets = {.arena = exporter->arena};
    buffer_room(&offsets, entity.ref_count * sizeof(uint32_t) + VARINT_MAX);
    for (size_t i = 0; i < entity.ref_count; i++) {
        entity.refs[i] = export_text(exporter, (ref)frames[i].module, ENTITY_MODULE);
        write_unsigned(&offsets, frames[i].offset);
    }
    entity.bytes = buffer_slice(&offsets);
    return add_entity(exporter, source, entity);
}

static uint32_t export_name(struct exporter *exporter, ref source)
{
    if (exported(exporter, source) != 0)
        return exported(exporter, source) - 1;
    const struct name *name = arena_at(exporter->image, source);
    struct entity entity = new_entity(exporter, ENTITY_NAME, 0, name->column_count);
    entity.bytes = text_bytes(exporter, name->pattern);
    for (size_t c = 0; c < name->column_count; c++)
        entity.fields[c] = field_of_series(exporter->arena, series_of(exporter, exporter->image, &name->columns[c]), 0);
    return add_entity(exporter, source, entity);
}

static struct slice series_of_token(struct exporter *exporter, const struct token *token, size_t column)
{
    struct column whole = stream_whole_column(token, column);
    return series_of(exporter, exporter->image, &whole);
}

/* Returns whether the token's function makes a datatype from a list of blocks. */
static bool lists_blocks(const struct exporter *exporter, const struct token *token)
{
    static const char ROLE[] = " datatype ", LIST[] = " displacements:";
    struct slice descriptor = text_bytes(exporter, token->key.function);
    return memmem(descriptor.data, descriptor.size, ROLE, strlen(ROLE)) != NULL &&
           memmem(descriptor.data, descriptor.size, LIST, strlen(LIST)) != NULL;
}

/* Returns a column's series in the form that is most likely to be the same on other ranks. */
static struct slice series_for_merging(struct exporter *exporter, const struct token *token, size_t column)
{
    struct column whole = stream_whole_column(token, column);
    struct slice series = series_of(exporter, exporter->image, &whole);
    uint64_t count = column_length(exporter->image, &whole);
    if (token->traits.number_arrays >> column & 1) {
        series = expand_cyclic_array(exporter->arena, series, series_of_token(exporter, token, column - 1), count);
        return lists_blocks(exporter, token) ? expand_blocks(exporter->arena, series) : series;
    }
    if (token->traits.peer_columns >> column & 1) {
        struct slice places = series_of_token(exporter, token, token->traits.place_column);
        series = peers_choose_form(exporter->arena, series, places, count);
    }
    return expand_cyclic_list(exporter->arena, series);
}

/* Most columns of a large program hold one value, and need no series. */
static struct field field_of_column(struct exporter *exporter, const struct token *token, size_t index)
{
    struct column column = stream_whole_column(token, index);
    bool is_constant = column.history == 0 && (column.delta == 0 || column.run <= !column.started);
    if (is_constant && ((token->traits.number_arrays | token->traits.peer_columns) >> index & 1) == 0)
        return (struct field){.constant = column.started ? column.first : column.delta};
    return field_of_series(exporter->arena, series_for_merging(exporter, token, index), 0);
}

static struct entity new_token(struct exporter *exporter, uint32_t function, struct token_key key, size_t columns)
{
    struct entity entity = new_entity(exporter, ENTITY_TOKEN, TOKEN_NAMES + STREAM_TOKEN_NAMES, columns);
    entity.bytes = (struct slice){arena_copy(exporter->arena, &(uint8_t){(uint8_t)key.depth}, 1), 1};
    entity.refs[TOKEN_FUNCTION] = function;
    entity.refs[TOKEN_SITE] = export_site(exporter, key.site);
    entity.ref_count = TOKEN_NAMES;
    return entity;
}

/* No two entities of a section may be equal. Placeholders have no object in the image to look up, so this searches. */
static uint32_t add_unless_there(struct exporter *exporter, struct entity entity)
{
    for (uint32_t e = 0; e < exporter->entities.count; e++)
        if (entity_equal(&VECTOR_ITEMS(exporter->arena, &exporter->entities, struct entity)[e], &entity))
            return e;
    return add_entity(exporter, 0, entity);
}

static uint32_t export_placeholder(struct exporter *exporter, struct token_key key)
{
    struct entity function = new_entity(exporter, ENTITY_FUNCTION, 0, 0);
    function.bytes = unfinished_descriptor(exporter->arena, text_bytes(exporter, key.function));
    return add_unless_there(exporter, new_token(exporter, add_unless_there(exporter, function), key, 0));
}

static uint32_t export_token(struct exporter *exporter, ref source)
{
    const struct token *token = arena_at(exporter->image, source);
    struct entity entity = new_token(exporter, export_text(exporter, token->key.function, ENTITY_FUNCTION), token->key,
                                     token->traits.column_count);
    for (size_t n = 0; n < STREAM_TOKEN_NAMES && token->key.names[n] != 0; n++)
        entity.refs[entity.ref_count++] = export_name(exporter, token->key.names[n]);
    for (size_t c = 0; c < entity.field_count; c++)
        entity.fields[c] = field_of_column(exporter, token, c);
    return add_entity(exporter, source, entity);
}

static bool is_token(const struct exporter *exporter, uint32_t entity)
{
    return VECTOR_ITEMS(exporter->arena, &exporter->entities, struct entity)[entity].type == ENTITY_TOKEN;
}

static uint32_t export_symbol(struct exporter *exporter, ref source, uint64_t *calls)
{
    if (exported(exporter, source) != 0)
        return exported(exporter, source) - 1;
    const struct body *body = arena_at(exporter->image, source);
    if (body->symbol.height == 0)
        return export_token(exporter, source);
    struct entity entity = new_entity(exporter, ENTITY_BODY, body->length, body->length);
    uint64_t iterations = fold_iterations(exporter->image, &exporter->state->fold, body);
    for (size_t p = 0; p < body->length; p++) {
        ref symbol = (ref)body->positions[p].node.symbol;
        struct slice counts = fold_counts(exporter->image, &body->positions[p], iterations, exporter->arena);
        entity.refs[p] = export_symbol(exporter, symbol, calls);
        entity.fields[p] = field_of_series(exporter->arena, counts, 0);
        if (is_token(exporter, entity.refs[p]) && entity.fields[p].variant_count == 0) {
            *calls += (uint64_t)entity.fields[p].constant * iterations;
        } else if (is_token(exporter, entity.refs[p])) {
            struct series series = series_parse(exporter->arena, counts);
            *calls += (uint64_t)series_sum(&series, iterations);
        }
    }
    return add_entity(exporter, source, entity);
}

struct root {
    struct exporter *exporter;
    struct vector symbols;
    struct column counts;
    uint64_t calls;
};

static void add_to_root(struct root *root, uint32_t entity, uint64_t count)
{
    *VECTOR_PUSH(root->exporter->arena, &root->symbols, uint32_t) = entity;
    column_append(root->exporter->arena, &root->counts, (int64_t)count, 1);
}

static void export_node(void *context, struct node node)
{
    struct root *root = context;
    uint32_t entity = export_symbol(root->exporter, (ref)node.symbol, &root->calls);
    add_to_root(root, entity, node.count);
    if (is_token(root->exporter, entity))
        root->calls += node.count;
}

static struct calls_section section_so_far(const struct exporter *exporter)
{
    return (struct calls_section){.entity_count = exporter->entities.count,
                                  .entities = VECTOR_ITEMS(exporter->arena, &exporter->entities, struct entity)};
}

static bool is_unfinished(const struct exporter *exporter, const struct early_call *early, uint64_t calls)
{
    return exported(exporter, early->token) != 0 && calls > early->before;
}

static struct root with_placeholders(struct exporter *exporter, const struct root *root)
{
    struct arena *arena = exporter->arena;
    const struct stream_state *state = exporter->state;
    struct vector nodes = {0};
    struct series counts = series_parse(arena, series_of(exporter, arena, &root->counts));
    for (size_t r = 0; r < root->symbols.count; r++)
        if (series_at(&counts, r) != 0)
            *VECTOR_PUSH(arena, &nodes, struct node) =
                (struct node){VECTOR_ITEMS(arena, &root->symbols, uint32_t)[r], series_at(&counts, r)};

    struct calls_section section = section_so_far(exporter);
    uint64_t *iterations = ARENA_NEW(arena, uint64_t, section.entity_count);
    for (size_t e = 0; e < section.entity_count; e++)
        if (section.entities[e].type == ENTITY_BODY)
            iterations[e] = fold_iterations(exporter->image, &state->fold,
                                            arena_at(exporter->image, VECTOR_ITEMS(arena, &exporter->sources, ref)[e]));
    for (const struct early_call *early = state->early; early < state->early + STREAM_DEPTHS; early++) {
        if (!is_unfinished(exporter, early, root->calls))
            continue;
        uint32_t placeholder =
            export_placeholder(exporter, ((const struct token *)arena_at(exporter->image, early->token))->key);
        section = section_so_far(exporter);
        unfinished_replace(arena, &section, iterations, &nodes, exported(exporter, early->token) - 1, placeholder);
    }
    struct root changed = {.exporter = exporter};
    for (const struct node *node = VECTOR_ITEMS(arena, &nodes, struct node); nodes.count-- > 0; node++)
        add_to_root(&changed, (uint32_t)node->symbol, node->count);
    return changed;
}

static uint32_t export_root(struct exporter *exporter, uint64_t *calls)
{
    struct root root = {.exporter = exporter};
    fold_visit(exporter->image, &exporter->state->fold, exporter->arena, export_node, &root);
    *calls = root.calls;
    bool has_unfinished = false;
    for (size_t depth = 0; depth < STREAM_DEPTHS; depth++)
        has_unfinished |= is_unfinished(exporter, &exporter->state->early[depth], root.calls);
    if (has_unfinished)
        root = with_placeholders(exporter, &root);
    struct entity entity = new_entity(exporter, ENTITY_ROOT, 0, 1);
    entity.refs = VECTOR_ITEMS(exporter->arena, &root.symbols, uint32_t);
    entity.ref_count = root.symbols.count;
    entity.fields[0] = field_of_series(exporter->arena, series_of(exporter, exporter->arena, &root.counts), 0);
    return add_entity(exporter, 0, entity);
}

static void export_order(struct exporter *exporter, struct field *fields)
{
    const struct stream_order *order = &exporter->state->order;
    const uint64_t values[] = {order->start, order->stream_id, order->end_clock, order->edges};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        fields[STREAM_START + i] = constant_field(exporter, (int64_t)values[i], 0);
    for (size_t c = 0; c < COUNT_OF(order->edge_columns); c++)
        fields[edge_field(c)] =
            field_of_series(exporter->arena, series_of(exporter, exporter->image, &order->edge_columns[c]), 0);
}

/* Returns 1 + the entity of the placeholder for a call that has not returned. */
static size_t link_to_call(struct exporter *exporter, uint32_t depth)
{
    uint64_t word = exporter->state->active_calls[depth];
    return 1 +
           export_placeholder(exporter, (struct token_key){.function = (ref)word, .site = word >> 32, .depth = depth});
}

static void export_stop(struct exporter *exporter, struct field *fields)
{
    const struct stream_state *state = exporter->state;
    uint32_t depth = 0;
    while (state->stop == STOP_CUT && depth < STREAM_DEPTHS && state->active_calls[depth] != 0)
        depth++;
    fields[STREAM_STOP] = constant_field(exporter, state->stop, depth > 0 ? link_to_call(exporter, 0) : 0);
    fields[STREAM_STOP_BENEATH] = constant_field(exporter, 0, depth > 1 ? link_to_call(exporter, depth - 1) : 0);
}

static struct calls_section export_section(struct exporter *exporter)
{
    const struct stream_state *state = exporter->state;
    struct calls_section section = {.streams = 1, .lost = state->lost, .skipped = state->skipped};
    struct entity streams = new_entity(exporter, ENTITY_STREAMS, 0, STREAM_FIELDS);
    size_t host = state->host.name == 0 ? 0 : 1 + export_name(exporter, state->host.name);
    streams.fields[STREAM_ROOT] = constant_field(exporter, 0, 1 + export_root(exporter, &section.calls));
    streams.fields[STREAM_RANK] = constant_field(exporter, (int64_t)state->rank, 0);
    streams.fields[STREAM_THREAD] = constant_field(exporter, (int64_t)state->thread, 0);
    streams.fields[STREAM_HOST] = constant_field(exporter, state->host.row, host);
    streams.fields[STREAM_PROCESS] = constant_field(exporter, (int64_t)state->process, 0);
    export_order(exporter, streams.fields);
    export_stop(exporter, streams.fields);
    add_entity(exporter, 0, streams);
    section.entity_count = exporter->entities.count;
    section.entities = VECTOR_ITEMS(exporter->arena, &exporter->entities, struct entity);
    return section;
}

static void export_tallies(struct exporter *exporter, struct vector *timers, struct timer timer, ref list,
                           double notable)
{
    double scale = exporter->state->nanoseconds_per_tick;
    for (const struct keyed_tally *entry; list != 0; list = entry->next) {
        entry = arena_at(exporter->image, list);
        timer.key = timer.kind == TIMER_GAP ? exported(exporter, entry->key) : entry->key;
        timer.histogram = histogram_of_tally(exporter->arena, &entry->tally, scale, notable);
        if (timer.histogram.bin_count > 0)
            *VECTOR_PUSH(exporter->arena, timers, struct timer) = timer;
    }
}

/* Returns an array that has, for each entity, its token in the image or 0. */
static const ref *tokens_by_entity(struct exporter *exporter)
{
    ref *tokens = ARENA_NEW(exporter->arena, ref, exporter->entities.count);
    for (size_t e = 0; e < exporter->entities.count; e++)
        if (VECTOR_ITEMS(exporter->arena, &exporter->entities, struct entity)[e].type == ENTITY_TOKEN)
            tokens[e] = VECTOR_ITEMS(exporter->arena, &exporter->sources, ref)[e];
    return tokens;
}

/* In the end only timers with 0.5% of their group's time keep their bins, so those far below that need not carry any.
 */
static double notable_time(const struct stream_state *state)
{
    static const double NOTABLE = 0.0001;
    double ticks = 0;
    for (size_t b = 0; b < TIMELINE_BUCKETS; b++)
        for (size_t m = 0; m <= TIME_IN_IO; m++)
            ticks += (double)state->timeline.buckets[b][m];
    return NOTABLE * ticks * state->nanoseconds_per_tick;
}

static void export_timers(struct exporter *exporter, const ref *tokens, struct job_clock clock, struct group *group)
{
    double scale = exporter->state->nanoseconds_per_tick, notable = notable_time(exporter->state);
    struct vector timers = {0};
    vector_reserve(exporter->arena, &timers, exporter->entities.count * 3 / 2, sizeof(struct timer));
    for (uint32_t e = 0; e < exporter->entities.count; e++) {
        if (tokens[e] == 0)
            continue;
        const struct token *token = arena_at(exporter->image, tokens[e]);
        export_tallies(exporter, &timers, (struct timer){.token = e, .kind = TIMER_GAP}, token->gaps, notable);
        export_tallies(exporter, &timers, (struct timer){.token = e, .kind = TIMER_DURATION}, token->durations,
                       notable);
        struct histogram span = {.min = clock.process_start + (double)token->first_start * scale,
                                 .max = clock.process_start + (double)token->last_end * scale};
        if (token->traits.activity != ACTIVITY_COMMUNICATION)
            *VECTOR_PUSH(exporter->arena, &timers, struct timer) = (struct timer){e, TIMER_SPAN, 0, span};
    }
    group->timer_count = timers.count;
    group->timers = VECTOR_ITEMS(exporter->arena, &timers, struct timer);
    timing_sort(exporter->arena, group);
}

/* Divides each of the stream's time buckets among the job's time buckets that it overlaps. */
static void export_timeline(const struct stream_state *state, struct job_clock clock, double width, struct group *group)
{
    double scale = state->nanoseconds_per_tick;
    double own_width = (double)((uint64_t)1 << timeline_shift(&state->timeline)) * scale;
    double finish = clock.process_start + (double)state->idle * scale + 1;
    for (size_t own = 0; own < TIMELINE_BUCKETS; own++) {
        double start = clock.process_start + (double)own * own_width;
        double end = start + own_width < finish ? start + own_width : finish;
        for (size_t e = 0; e < TIMING_BUCKETS; e++) {
            double low = (double)e * width, high = e + 1 == TIMING_BUCKETS ? end : low + width;
            double overlap = (high < end ? high : end) - (low > start ? low : start);
            for (size_t m = 0; m < PACE_CALLS && overlap > 0; m++)
                group->buckets[e][m] +=
                    (double)state->timeline.buckets[own][m] * (m <= TIME_IN_IO ? scale : 1) * overlap / (end - start);
        }
    }
}

static struct timing export_timing(struct exporter *exporter, const struct calls_section *section,
                                   struct job_clock clock)
{
    const struct stream_state *state = exporter->state;
    struct timing timing = {.group_count = 1, .groups = ARENA_NEW(exporter->arena, struct group, 1)};
    timing.membership = series_of_constant(exporter->arena, 0);
    timing.bucket_width = timing_bucket_width(clock.job_length);
    timing.groups->streams = 1;
    const ref *tokens = tokens_by_entity(exporter);
    export_timers(exporter, tokens, clock, timing.groups);
    timing.pace =
        pace_export(exporter->image, tokens, exporter->entities.count, &exporter->numbers, clock, exporter->arena);
    timing.means = mean_times_export(exporter->image, section, tokens, clock, exporter->arena);
    export_timeline(state, clock, timing.bucket_width, timing.groups);
    timing.io = io_extremes_of_stream(
        exporter->arena, state->rank, &state->timeline,
        (struct timeline_clock){state->nanoseconds_per_tick, clock.process_start, clock.job_length});
    for (const struct stream_slow_call *call = state->slow; call < state->slow + TIMING_SLOW_CALLS; call++)
        if (exported(exporter, call->token) != 0)
            timing_note_slow(&timing,
                             (struct slow_call){exported(exporter, call->token) - 1, state->rank,
                                                clock.process_start + (double)call->start * state->nanoseconds_per_tick,
                                                (double)call->duration * state->nanoseconds_per_tick});
    return timing;
}

static struct blob try_export(struct arena *arena, const struct arena *image, struct job_clock clock,
                              contents_editor *edit)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return NO_BLOB;
    struct exporter exporter = {.image = image, .state = arena_at(image, arena_header(image)->root), .arena = arena};
    const struct stream_state *state = exporter.state;
    size_t entities = smaller(image->used / BYTES_FOR_ENTITY, MOST_RESERVED);
    vector_reserve(arena, &exporter.entities, entities, sizeof(struct entity));
    vector_reserve(arena, &exporter.sources, entities, sizeof(ref));
    table_reserve(arena, &exporter.numbers, entities);
    struct contents contents = {.calls = export_section(&exporter)};
    struct buffer exact = {.arena = arena};
    if (state->timed)
        contents.timing = export_timing(&exporter, &contents.calls, clock);
    if (state->exact)
        exact_write(image, &state->times, clock.process_start, state->nanoseconds_per_tick, &exact);
    contents.exact = buffer_slice(&exact);
    if (edit != NULL)
        edit(arena, &contents, NULL);
    return bundle_of_contents(arena, &contents);
}

struct blob bundle_of_edited_stream(const struct arena *image, struct job_clock clock, contents_editor *edit)
{
    struct arena arena;
    if (!arena_open_cached(&arena))
        return NO_BLOB;
    arena.limit = image->limit;
    struct blob bundle = try_export(&arena, image, clock, edit);
    arena_close_cached(&arena);
    return bundle;
}

struct blob bundle_of_stream(const struct arena *image, struct job_clock clock)
{
    return bundle_of_edited_stream(image, clock, NULL);
}
