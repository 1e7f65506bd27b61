/* Walks the loops of one stream, and decodes only what the pass needs. */
#include "model/visit/needed_params.h"
#include "model/visit/visit_state.h"

#include <inttypes.h>

enum { CALLS_PER_REPORT = 1 << 16 };

/* Returns whether the token's calls differ in their durations. If they do not, sets symbol->seconds. */
static bool has_varying_durations(rondo_cursor *cursor, struct walked_symbol *symbol)
{
    struct durations durations = durations_of_token(&cursor->view, cursor->group, symbol->entity);
    symbol->seconds = durations.all.mean;
    return durations.class_count > 1 || durations_have_files(&cursor->view, &durations);
}

/* A file that is opened again gets a new row, so rows may drift. file_sets.c sees to the names. */
static void open_columns(struct visit *visit, struct walked_symbol *symbol, const struct function *function)
{
    struct view *view = &visit->cursor->view;
    uint32_t drifting = drifting_params(&visit->pass->needs, function, visit->needs_offsets);
    for (size_t i = 0, name = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        if ((param_takes_name(param) || (drifting >> i & 1)) && param_column_count(param) > 0)
            symbol->drifting_columns |= (uint64_t)1 << (param->column + param_column_count(param) - 1);
        if (param_takes_name(param) && (symbol->params >> i & 1))
            symbol->names[name] = token_name_open(&visit->files, view,
                                                  view->trace->calls.entities[symbol->entity].refs[TOKEN_NAMES + name],
                                                  symbol->reader->names[name], name == 0);
        name += param_takes_name(param);
    }
}

static void open_token(struct visit *visit, struct walked_symbol *symbol)
{
    rondo_cursor *cursor = visit->cursor;
    const struct function *function = token_function(cursor->view.trace, symbol->entity);
    const struct visit_needs *needs = &visit->pass->needs;
    bool is_timing = visit->clock.is_running && !visit->clock.is_weighing;
    symbol->depth = token_depth(cursor->view.trace, symbol->entity);
    if (visit->clock.is_running && symbol->depth == 0 && cursor->group != NULL && cursor->pacing != NULL)
        symbol->gaps = gaps_of_token(cursor, symbol->entity, 0);
    if (visit->clock.is_weighing)
        return;
    symbol->is_wanted = needs->params[function->public.index] != RONDO_LEAVE_OUT;
    symbol->params = needed_params(needs, function, visit->needs_offsets);
    if (is_timing && !symbol->is_wanted && has_varying_durations(cursor, symbol))
        symbol->params |= duration_params(function);
    if (symbol->params == 0 && !symbol->is_wanted)
        return;
    cursor->token = symbol->reader = cursor_symbol(cursor, symbol->entity);
    symbol->column_count = function->layout.column_count;
    symbol->varying = symbol->params & decode_varying_params(function, symbol->reader->columns, 1);
    symbol->moves_offsets = visit->needs_offsets && offset_params(function) != 0;
    open_columns(visit, symbol, function);
    if (needs->has_seconds || needs->has_starts)
        cursor_find_durations(cursor, symbol->reader);
}

static struct walked_symbol *symbol_of(struct visit *visit, size_t entity)
{
    struct view *view = &visit->cursor->view;
    ref known = (ref)table_get(&view->arena, &visit->symbols, entity);
    if (known != 0)
        return arena_at(&view->arena, known);
    struct walked_symbol *symbol = ARENA_NEW(&view->arena, struct walked_symbol, 1);
    table_put(&view->arena, &visit->symbols, entity, arena_ref(&view->arena, symbol));
    symbol->entity = entity;
    if (view->trace->calls.entities[entity].type == ENTITY_TOKEN) {
        open_token(visit, symbol);
    } else {
        symbol->reader = cursor_symbol(visit->cursor, entity);
        symbol->column_count = view->trace->calls.entities[entity].field_count;
        symbol->children = arena_array(&view->arena, symbol->reader->length + 1, sizeof(void *));
    }
    return symbol;
}

static void note_name(struct visit *visit, struct token_name *name, int64_t row)
{
    file_sets_note(&visit->files, name, row, visit_is_comparing(visit));
    if (visit_is_comparing(visit))
        limit_held(visit);
}

ALWAYS_INLINE rondo_call *decode(struct visit *visit, struct walked_symbol *symbol)
{
    rondo_cursor *cursor = visit->cursor;
    cursor->token = symbol->reader;
    if (symbol->moves_offsets)
        visit_watch(visit, &visit->predictors_logged, cursor->predictors.ends, OFFSET_PREDICTORS);
    if (UNLIKELY(symbol->decoded == NULL)) {
        symbol->decoded = decode_cache_add_call(cursor);
        cursor_decode(cursor, symbol->decoded, symbol->params);
    } else if (symbol->varying != 0) {
        cursor_decode(cursor, symbol->decoded, symbol->varying);
    }
    for (size_t i = 0; i < DESCRIPTOR_MOST_NAMES; i++)
        if (symbol->names[i] != NULL)
            note_name(visit, symbol->names[i], symbol->reader->names[i]->row);
    /* A negative offset is unknown, so no loop may be skipped from there into known ones. */
    if (visit_is_comparing(visit) && symbol->moves_offsets && symbol->reader->function->offset >= 0)
        visit_compare(visit, symbol->decoded->args[symbol->reader->function->offset].value, -1);
    return &symbol->decoded->call;
}

ALWAYS_INLINE void find_times(struct visit *visit, struct walked_symbol *symbol, rondo_call *call,
                              struct like_calls *calls)
{
    rondo_cursor *cursor = visit->cursor;
    if (UNLIKELY(cursor->has_exact)) {
        cursor_read_times(cursor, call);
        calls->start = call->start;
        calls->seconds = calls->longest = call->seconds;
        if (call->is_timed)
            return;
    }
    if (symbol->reader != NULL) {
        struct durations *durations = &symbol->reader->durations;
        const struct duration *duration = durations_of_call(
            durations, (uint64_t)call->bytes, durations->files == NULL ? 0 : symbol->reader->names[0]->row);
        calls->seconds = duration->mean;
        calls->longest = duration->longest;
    }
    if (symbol->gaps != NULL)
        clock_pass_gap(&visit->clock, symbol->gaps, symbol->entity, &visit->logs);
    if (visit->clock.is_running)
        calls->start = clock_pass_call(&visit->clock, symbol->depth, calls->seconds);
}

static void report_progress(struct visit *visit)
{
    if (visit->options.progress != NULL && !visit->clock.is_weighing)
        visit->options.progress(visit->covered - visit->reported, visit->options.context);
    visit->reported = visit->covered;
    if (visit->options.most_walked != 0 && visit->walked > visit->options.most_walked)
        arena_fail_format(&visit->cursor->view.arena, "more than %" PRIu64 " of its calls must be read one by one",
                          visit->options.most_walked);
    if (visit->files.is_broken)
        _longjmp(visit->jump, 1);
}

static void walk_call(struct visit *visit, struct walked_symbol *symbol)
{
    const struct pass *pass = visit->pass;
    visit->covered++;
    if (UNLIKELY(++visit->walked % CALLS_PER_REPORT == 0))
        report_progress(visit);
    if (symbol->reader == NULL) {
        if (UNLIKELY(visit->cursor->has_exact))
            find_times(visit, symbol, &(rondo_call){.depth = symbol->depth}, &(struct like_calls){0});
        else if (symbol->gaps != NULL)
            clock_pass_gap(&visit->clock, symbol->gaps, symbol->entity, &visit->logs);
        if (visit->clock.is_running && !visit->cursor->has_exact)
            clock_pass_call(&visit->clock, symbol->depth, symbol->seconds);
        return;
    }
    rondo_call *call = decode(visit, symbol);
    struct like_calls calls = {call, 1, 1, call->bytes > 0 ? (uint64_t)call->bytes : 0, .ranks = {&visit->rank, 1}};
    if (pass->needs.has_seconds || pass->needs.has_starts)
        find_times(visit, symbol, call, &calls);
    if (!symbol->is_wanted || (pass->follow != NULL && !pass->follow(visit, &calls, pass->context)))
        return;
    if (visit_is_comparing(visit))
        hold_calls(visit, &calls);
    else
        pass->add(&calls, pass->context);
}

ALWAYS_INLINE uint64_t next_count(struct visit *visit, struct series_reader *counts)
{
    int64_t count = series_next(counts);
    if (UNLIKELY(count < 0))
        arena_fail_damaged(&visit->cursor->view.arena);
    return (uint64_t)count;
}

ALWAYS_INLINE void walk_symbol(struct visit *visit, struct walked_symbol *symbol, uint64_t count)
{
    if (count == 1)
        walk_once(visit, symbol);
    else
        walk_repeated(visit, symbol, count);
}

static void walk_body(struct visit *visit, struct walked_symbol *body)
{
    const struct entity *entity = &visit->cursor->view.trace->calls.entities[body->entity];
    for (size_t i = 0; body->reader != NULL && i < entity->ref_count; i++) {
        uint64_t count = next_count(visit, &body->reader->readers[i]);
        if (count == 0)
            continue;
        if (UNLIKELY(body->children[i] == NULL))
            body->children[i] = symbol_of(visit, entity->refs[i]);
        walk_symbol(visit, body->children[i], count);
    }
}

void walk_once(struct visit *visit, struct walked_symbol *symbol)
{
    if (visit->flags.logs_state && symbol->reader != NULL)
        round_log(&visit->logs, &symbol->logged, LOGGED_SYMBOL, symbol, symbol->column_count);
    if (symbol->children != NULL)
        walk_body(visit, symbol);
    else
        walk_call(visit, symbol);
}

static void walk_root(struct visit *visit)
{
    visit->symbols = (struct table){0};
    const struct view *view = &visit->cursor->view;
    const struct entity *root = &view->trace->calls.entities[view->root];
    struct series_reader *counts = cursor_symbol(visit->cursor, view->root)->readers;
    for (size_t i = 0; i < root->ref_count; i++) {
        uint64_t count = next_count(visit, counts);
        if (count > 0)
            walk_symbol(visit, symbol_of(visit, root->refs[i]), count);
    }
    report_progress(visit);
}

void walk_stream(struct visit *visit)
{
    rondo_cursor *cursor = visit->cursor;
    const struct visit_needs *needs = &visit->pass->needs;
    visit->clock.is_running = visit->clock.is_weighing = false;
    if (needs->has_starts && cursor->view.trace->info.timed) {
        /* The estimates must not depend on how the calls are taken, so the first walk always skips rounds. */
        bool has_exact = cursor->has_exact;
        uint64_t covered = visit->covered, walked = visit->walked;
        cursor->has_exact = false;
        visit->may_skip = true;
        clock_start_weighing(&visit->clock, cursor);
        if (visit->clock.phase_count > 0 && !has_exact)
            walk_root(visit);
        visit->covered = visit->reported = covered;
        visit->walked = walked;
        cursor_select(cursor, cursor->view.stream);
        clock_start_timing(&visit->clock, cursor, cursor->clock[0], needs->counts_tracer_time);
    }
    cursor->has_exact &= needs->has_seconds || needs->has_starts;
    visit->may_skip = !visit->options.takes_each_call && !cursor->has_exact;
    walk_root(visit);
    cursor->clock[0] = visit->clock.state.at[0];
    cursor->token = NULL;
}
