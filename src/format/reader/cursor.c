/* Implements rondo_cursor: selects a rank's streams in turn, and walks each stream's loops one call at a time. */
#include "format/reader/cursor.h"

#include "base/error.h"

#include <stdlib.h>

static rondo_cursor *open_cursor(const rondo_trace *trace, rondo_cursor *cache_owner)
{
    rondo_cursor *cursor = calloc(1, sizeof *cursor);
    if (cursor == NULL || !view_open(&cursor->view, trace, cache_owner != NULL ? &cache_owner->view : NULL)) {
        free(cursor);
        return NULL;
    }
    cursor->cache_owner = cache_owner != NULL ? cache_owner : cursor;
    return cursor;
}

rondo_cursor *rondo_cursor_open(const rondo_trace *trace, rondo_error *error)
{
    rondo_cursor *cursor = open_cursor(trace, NULL);
    if (cursor == NULL && error != NULL)
        set_error(error, "out of memory");
    return cursor;
}

rondo_cursor *cursor_open_beside(rondo_cursor *other)
{
    return open_cursor(other->view.trace, other->cache_owner);
}

void rondo_cursor_close(rondo_cursor *cursor)
{
    if (cursor == NULL)
        return;
    rondo_cursor_close(cursor->ahead);
    view_close(&cursor->view);
    free(cursor);
}

const char *rondo_cursor_error(const rondo_cursor *cursor)
{
    return view_error(&cursor->view);
}

/* The calls on one file tend to come together, so its name is worked out once for all their tokens. */
static struct name_rows *names_of(rondo_cursor *cursor, size_t index)
{
    struct view *view = &cursor->view;
    if (table_get(&view->arena, &cursor->symbol_readers, index) == 0)
        table_put(&view->arena, &cursor->symbol_readers, index, arena_ref(&view->arena, view_names(view, index)));
    return view_copy_names(view, arena_at(&view->arena, (ref)table_get(&view->arena, &cursor->symbol_readers, index)));
}

struct symbol_reader *cursor_symbol(rondo_cursor *cursor, size_t index)
{
    struct view *view = &cursor->view;
    ref known = (ref)table_get(&view->arena, &cursor->symbol_readers, index);
    if (known != 0)
        return arena_at(&view->arena, known);
    const struct entity *entity = &view->trace->calls.entities[index];
    struct symbol_reader *track = ARENA_NEW(&view->arena, struct symbol_reader, 1);
    track->entity = index;
    track->skipped = cursor->skipped != NULL && cursor->skipped[index];
    track->readers = ARENA_NEW(&view->arena, struct series_reader, entity->field_count);
    struct series *columns = ARENA_NEW(&view->arena, struct series, entity->field_count);
    for (size_t f = 0; f < entity->field_count; f++) {
        columns[f] = view_series(view, index, f);
        series_read(&view->arena, &columns[f], &track->readers[f]);
    }
    track->columns = columns;
    if (entity->type == ENTITY_TOKEN) {
        track->function = token_function(view->trace, index);
        track->depth = token_depth(view->trace, index);
        decode_cache_open(&track->cache, track->function, columns);
        if (track->function->offset >= 0)
            track->offsets = &track->readers[track->function->layout.params[track->function->offset].column];
        for (size_t r = TOKEN_NAMES; r < entity->ref_count; r++)
            track->names[r - TOKEN_NAMES] = names_of(cursor, entity->refs[r]);
    } else {
        track->length = entity->ref_count;
        track->symbols = arena_array(&view->arena, entity->ref_count, sizeof(void *));
        track->single = arena_array(&view->arena, entity->ref_count + 1, sizeof(void *));
    }
    table_put(&view->arena, &cursor->symbol_readers, index, arena_ref(&view->arena, track));
    return track;
}

static void enter(rondo_cursor *cursor, struct symbol_reader *loop, uint64_t iterations)
{
    cursor->frames[cursor->depth++] = (struct walk_frame){loop, 0, loop->length, iterations};
}

void cursor_select(rondo_cursor *cursor, uint64_t stream)
{
    struct view *view = &cursor->view;
    cursor->token = NULL;
    view_select(view, stream);
    cursor->symbol_readers = (struct table){0};
    cursor->depth = cursor->repeats_left = cursor->previous = cursor->latest = 0;
    cursor->predictors = (struct offset_predictors){0};
    cursor->timed = NULL;
    cursor->outer_calls = 0;
    cursor->brief = NULL;
    cursor->stretch_calls = 0;
    cursor->pacing = NULL;
    cursor->group = NULL;
    cursor->uses = NULL;
    cursor->edges = NULL;
    /* Exact times are relative to the previous calls of every layer, so they cannot be read if a layer is skipped. */
    cursor->has_exact = view->trace->exact != NULL && cursor->skipped == NULL;
    if (cursor->has_exact)
        cursor->exact = exact_reader_of(&view->arena, view->trace->exact[stream]);
    cursor->group = view_group(view);
    cursor->pacing = view_pacing(view);
    enter(cursor, cursor_symbol(cursor, view->root), 1);
    cursor->frame = cursor->frames;
}

static const struct listed_stream *streams_of(const rondo_cursor *cursor)
{
    return VECTOR_ITEMS(&cursor->view.cache_owner->lasting, &cursor->streams, struct listed_stream);
}

bool cursor_next_stream(rondo_cursor *cursor)
{
    if (cursor->stream_index + 1 == cursor->streams.count)
        return false;
    const struct listed_stream *next = &streams_of(cursor)[++cursor->stream_index];
    if (next->thread != cursor->view.thread)
        cursor->exact_end = cursor->clock[0] = 0;
    cursor_select(cursor, next->stream);
    return true;
}

void rondo_cursor_skip_layer(rondo_cursor *cursor, const char *layer)
{
    cursor->active = false;
    if (strcmp(cursor->skipped_layer, layer == NULL ? "" : layer) == 0)
        return;
    (void)snprintf(cursor->skipped_layer, sizeof cursor->skipped_layer, "%s", layer == NULL ? "" : layer);
    cursor->skipped = NULL;
}

/* Layers share no columns and no offsets, so one can be left unread. */
static void mark_skipped(rondo_cursor *cursor)
{
    const rondo_trace *trace = cursor->view.trace;
    cursor->skipped = ARENA_NEW(&cursor->view.cache_owner->lasting, bool, trace->calls.entity_count);
    for (size_t e = 0; e < trace->calls.entity_count; e++) {
        const struct entity *entity = &trace->calls.entities[e];
        cursor->skipped[e] =
            entity->type == ENTITY_BODY || (entity->type == ENTITY_TOKEN &&
                                            strcmp(token_function(trace, e)->public.layer, cursor->skipped_layer) == 0);
        for (size_t r = 0; entity->type == ENTITY_BODY && r < entity->ref_count; r++)
            cursor->skipped[e] &= cursor->skipped[entity->refs[r]];
    }
}

/* A negative thread stands for all. */
static bool seek(rondo_cursor *cursor, int64_t rank, int thread)
{
    struct view *view = &cursor->view;
    jmp_buf jump;
    cursor->active = false;
    cursor->token = NULL;
    view->arena.error = view->cache_owner->lasting.error = NULL;
    if (rank < 0 || rank >= view->trace->info.ranks)
        return false;
    if (!VIEW_TRY(view, jump))
        return false;
    if (cursor->skipped == NULL && cursor->skipped_layer[0] != '\0')
        mark_skipped(cursor);
    view_list_streams(view, rank, thread, &cursor->streams);
    if (cursor->streams.count == 0)
        return false;
    cursor->stream_index = 0;
    cursor->exact_end = cursor->clock[0] = 0;
    cursor_select(cursor, streams_of(cursor)->stream);
    cursor->active = true;
    return true;
}

bool rondo_cursor_seek(rondo_cursor *cursor, int64_t rank)
{
    return seek(cursor, rank, -1);
}

bool rondo_cursor_seek_thread(rondo_cursor *cursor, int64_t rank, int thread)
{
    return seek(cursor, thread < 0 ? -1 : rank, thread);
}

static bool refuse(rondo_cursor *cursor, bool may_fail)
{
    if (may_fail)
        arena_fail_damaged(&cursor->view.arena);
    return false;
}

/* Moves to the next run of a token's calls, and returns false at the end of the stream. Without `may_fail`, it also
 * returns false before any step that could fail the arena, so that the fast path needs no setjmp. */
ALWAYS_INLINE bool next_run(rondo_cursor *cursor, bool may_fail)
{
    bool idle_round = false;
    cursor->frame = cursor->frames;
    while (cursor->depth > 0) {
        struct walk_frame *frame = &cursor->frames[cursor->depth - 1];
        if (frame->next == frame->length) {
            /* No recorder writes an iteration without calls, and a forged one could loop for ever. */
            if (UNLIKELY(idle_round && frame->iterations_left > 1))
                return refuse(cursor, may_fail);
            frame->next = 0;
            idle_round = --frame->iterations_left > 0;
            cursor->depth -= !idle_round;
            continue;
        }
        size_t position = frame->next;
        struct symbol_reader *loop = frame->loop;
        struct series_reader *counts = &loop->readers[cursor->depth == 1 ? 0 : position];
        int64_t count = series_peek(counts);
        if (UNLIKELY(count < 0 || (!may_fail && count > 0 && loop->symbols[position] == NULL)))
            return refuse(cursor, may_fail);
        series_next(counts);
        frame->next++;
        if (count == 0)
            continue;
        if (loop->symbols[position] == NULL)
            loop->symbols[position] =
                cursor_symbol(cursor, cursor->view.trace->calls.entities[loop->entity].refs[position]);
        if (loop->symbols[position]->skipped) {
            idle_round = false;
            continue;
        }
        if (loop->symbols[position]->function != NULL) {
            cursor->token = loop->symbols[position];
            cursor->repeats_left = (uint64_t)count;
            cursor->frame = frame;
            /* The last operation of a series never ends. */
            if (count == 1 && cursor->depth > 1 && counts->delta == 0 && counts->left > INT64_MAX)
                loop->single[position] = cursor->token;
            return true;
        }
        enter(cursor, loop->symbols[position], (uint64_t)count);
        idle_round = true;
    }
    return false;
}

bool cursor_advance(rondo_cursor *cursor)
{
    if (cursor->repeats_left == 0 && !cursor_next_single(cursor) && !next_run(cursor, true))
        return false;
    cursor_take_from_run(cursor);
    return true;
}

bool cursor_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(rondo_cursor *, void *), void *context)
{
    jmp_buf jump;
    if (!rondo_cursor_seek(cursor, rank))
        return false;
    cursor->active = false;
    if (!VIEW_TRY(&cursor->view, jump))
        return false;
    do
        visit(cursor, context);
    while (cursor_next_stream(cursor));
    return true;
}

void cursor_read_times(rondo_cursor *cursor, rondo_call *call)
{
    uint64_t start = 0, duration = 0;
    call->is_timed = exact_next(&cursor->exact, call->depth, &start, &duration);
    cursor->timed = call->is_timed ? call : NULL;
    call->start = (double)start / (1e9 / EXACT_UNIT);
    call->seconds = (double)duration / (1e9 / EXACT_UNIT);
    if (call->depth == 0) {
        cursor->exact_gap = call->start > cursor->exact_end ? call->start - cursor->exact_end : 0;
        cursor->exact_end = call->start + call->seconds;
    }
}

static __attribute__((noinline)) rondo_call *decode_varying(rondo_cursor *cursor)
{
    struct decode_cache *cache = &cursor->token->cache;
    if (cache->may_repeat && cache->wait-- == 0)
        decode_cache_find_repeats(cursor);
    else
        cursor_decode(cursor, cache->latest, cache->varying);
    if (cache->may_vary_in_offset_only)
        decode_cache_skip_constants(cursor->token);
    return &cache->latest->call;
}

static __attribute__((noinline)) rondo_call *decode_offset(struct symbol_reader *token)
{
    token->cache.offset_only_calls--;
    cursor_decode_offset(token, token->cache.latest);
    return &token->cache.latest->call;
}

/* Both calls in here are tail calls, so that a call with nothing to decode saves no registers. */
ALWAYS_INLINE rondo_call *next_cached_call(rondo_cursor *cursor)
{
    struct decode_cache *cache = &cursor->token->cache;
    cache->latest = cache->latest->next;
    if (cache->varying == 0)
        return &cache->latest->call;
    if (cache->repeats > 0) {
        cache->repeats--;
        return &cache->latest->call;
    }
    return cache->offset_only_calls > 0 ? decode_offset(cursor->token) : decode_varying(cursor);
}

static rondo_call *decode_new_call(rondo_cursor *cursor)
{
    struct decoded *added = decode_cache_add_call(cursor);
    cursor_decode(cursor, added, (1U << cursor->token->function->layout.param_count) - 1);
    struct decode_cache *cache = &cursor->token->cache;
    cache->cannot_fail = cache->missing_calls == 0 && !cache->has_varying_arrays && !cursor->has_exact;
    return &added->call;
}

static const rondo_call *step(rondo_cursor *cursor)
{
    while (!cursor_advance(cursor)) {
        if (!cursor_next_stream(cursor)) {
            cursor->active = false;
            cursor->token = NULL;
            return NULL;
        }
    }
    rondo_call *call = cursor->token->cache.missing_calls > 0 ? decode_new_call(cursor) : next_cached_call(cursor);
    if (cursor->has_exact)
        cursor_read_times(cursor, call);
    return call;
}

/* A function of its own, so that only it pays for setjmp. */
static __attribute__((noinline)) const rondo_call *try_step(rondo_cursor *cursor)
{
    jmp_buf jump;
    if (VIEW_TRY(&cursor->view, jump))
        return step(cursor);
    cursor->active = false;
    cursor->token = NULL;
    return NULL;
}

ALWAYS_INLINE const rondo_call *next_of_run(rondo_cursor *cursor)
{
    if (UNLIKELY(!cursor->token->cache.cannot_fail) && (cursor->token->cache.repeats == 0 || cursor->has_exact))
        return try_step(cursor);
    cursor_take_from_run(cursor);
    return next_cached_call(cursor);
}

static __attribute__((noinline)) const rondo_call *first_of_next_run(rondo_cursor *cursor)
{
    return next_run(cursor, false) ? next_of_run(cursor) : try_step(cursor);
}

const rondo_call *rondo_cursor_next(rondo_cursor *cursor)
{
    if (!cursor->active)
        return NULL;
    return cursor->repeats_left > 0 || cursor_next_single(cursor) ? next_of_run(cursor) : first_of_next_run(cursor);
}

int rondo_cursor_thread_count(const rondo_cursor *cursor)
{
    const struct listed_stream *streams = streams_of(cursor);
    int count = 0;
    for (size_t i = 0; i < cursor->streams.count; i++)
        count += i == 0 || streams[i].thread != streams[i - 1].thread;
    return count;
}

const char *rondo_cursor_host(rondo_cursor *cursor)
{
    jmp_buf jump;
    if (!cursor->active)
        return NULL;
    if (!VIEW_TRY(&cursor->view, jump))
        return NULL;
    return view_host(&cursor->view);
}
