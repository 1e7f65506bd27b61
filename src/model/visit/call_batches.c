/* Implements rondo_cursor_batches(): groups a token's calls by some parameters, without walking its loops. */
#include "format/reader/call_grouper.h"
#include "format/reader_limits.h"
#include "model/visit/needed_params.h"
#include "model/visit/visit_tokens.h"

struct batcher {
    struct grouper grouper; /* must be first: take_batch() casts it back to the batcher */
    rondo_cursor *cursor;
    const uint32_t *alike;
    void (*visit)(const rondo_batch *, void *);
    void *context;

    const struct function *function;
    uint32_t wanted;
    size_t first_column[DESCRIPTOR_MOST_PARAMS];
    struct name_rows *names[DESCRIPTOR_MOST_PARAMS];
    struct buffer items[DESCRIPTOR_MOST_PARAMS];
    uint64_t items_before[DESCRIPTOR_MOST_PARAMS]; /* for an array of varying length, the items read; else UINT64_MAX */
    struct edited_array edited;
    struct series_reader edits[EDITED_COLUMNS];
    rondo_arg args[DESCRIPTOR_MOST_PARAMS];
    rondo_call call;
    struct durations durations;
    struct grouper_column *rows; /* the rows of the first file name, if batches must agree in it */
};

bool rondo_param_can_be_alike(const rondo_param *param)
{
    const struct kind *kind = kind_named(slice_of_string(param->kind));
    return kind != NULL && kind->columns > 0 && kind->coding != CODING_TEXT && kind->coding != CODING_OFFSET &&
           kind->coding != CODING_SEEK;
}

static bool is_one_name(const struct name_rows *rows)
{
    for (size_t c = 0; c < rows->column_count; c++)
        if (!series_is_constant(&rows->columns[c]))
            return false;
    return true;
}

static void add_key(struct batcher *batcher, struct series series, uint64_t width)
{
    batcher->grouper.columns[batcher->grouper.count++] = grouper_column_of(series, width);
}

/* A file that is reopened gets a new row each time. If all rows give the same path, they need not split the batch. */
static void add_name(struct batcher *batcher, size_t param, size_t name, size_t column)
{
    struct view *view = &batcher->cursor->view;
    size_t token = batcher->call.token;
    batcher->names[param] = view_names(view, view->trace->calls.entities[token].refs[TOKEN_NAMES + name]);
    if (name == 0)
        batcher->rows = &batcher->grouper.columns[batcher->grouper.count];
    add_key(batcher,
            is_one_name(batcher->names[param]) ? series_parse(&view->arena, series_of_constant(&view->arena, 0))
                                               : view_series(view, token, column),
            1);
}

/* Adds a parameter's columns as keys. Returns false for an array of varying length: its calls are taken one by one. */
static bool add_values(struct batcher *batcher, size_t index, uint64_t calls)
{
    struct view *view = &batcher->cursor->view;
    const struct param_layout *param = &batcher->function->layout.params[index];
    uint64_t width = 1;
    bool is_fixed = true;
    if (param->is_edited) {
        batcher->edited = (struct edited_array){0};
        for (size_t c = 0; c < EDITED_COLUMNS; c++) {
            struct series series = view_series(view, batcher->call.token, param->column + c);
            series_read(&view->arena, &series, &batcher->edits[c]);
        }
        return false;
    }
    if (param->is_array) {
        struct series lengths = view_series(view, batcher->call.token, param->column);
        width = lengths.first < 0 ? 0 : (uint64_t)lengths.first;
        is_fixed = series_is_constant(&lengths) && width <= INT64_MAX / calls;
        add_key(batcher, lengths, 1);
    }
    for (size_t c = 0; c < param->kind->columns; c++)
        add_key(batcher, view_series(view, batcher->call.token, param->column + param->is_array + c), width);
    batcher->items[index] = (struct buffer){.arena = &view->arena};
    batcher->items_before[index] = is_fixed ? UINT64_MAX : 0;
    return is_fixed;
}

static void read_items(struct batcher *batcher, size_t index, uint64_t call)
{
    const struct param_layout *param = &batcher->function->layout.params[index];
    struct grouper_column *columns = &batcher->grouper.columns[batcher->first_column[index]];
    rondo_arg *arg = &batcher->args[index];
    *arg = (rondo_arg){param->is_array ? grouper_column_at(columns++, call) : 1, NULL, NULL};
    uint64_t count = arg->value < 0 ? 0 : (uint64_t)arg->value, first = call * count;
    limit_check(batcher->items[index].arena, count, MOST_ITEMS, "items in an array");
    if (batcher->items_before[index] != UINT64_MAX) {
        first = batcher->items_before[index];
        batcher->items_before[index] = (first + count) & INT64_MAX;
    }
    int64_t *items = (void *)buffer_room(&batcher->items[index], (count * param->kind->columns + 1) * sizeof *items);
    arg->items = items;
    for (uint64_t i = 0; i < count; i++)
        for (size_t c = 0; c < param->kind->columns; c++)
            *items++ = grouper_column_at(&columns[c], first + i);
}

static void take_batch(struct grouper *grouper, uint64_t first, uint64_t calls, uint64_t bytes)
{
    struct batcher *batcher = (struct batcher *)grouper;
    const struct function *function = batcher->function;
    struct arena *arena = &batcher->cursor->view.arena;
    rondo_arg *args = batcher->args;
    batcher->call.file = NULL;
    for (uint32_t left = batcher->wanted; left != 0; left &= left - 1) {
        size_t i = (size_t)__builtin_ctz(left);
        struct grouper_column *grouper_column = &grouper->columns[batcher->first_column[i]];
        if (batcher->names[i] != NULL) {
            args[i].text = name_of_row(batcher->names[i], grouper_column_at(grouper_column, first));
            if (batcher->call.file == NULL && args[i].text[0] != '\0')
                batcher->call.file = args[i].text;
        } else if (function->plain >> i & 1) {
            args[i].value = grouper_column_at(grouper_column, first);
        } else if (function->layout.params[i].is_edited) {
            args[i].value = edited_decode(arena, &batcher->edited, batcher->edits, args[i - 1].value);
            args[i].items = batcher->edited.items;
        } else {
            read_items(batcher, i, first);
        }
    }
    if (batcher->wanted & edited_params(&function->layout))
        edited_resolve_completions(arena, &batcher->edited, &function->layout, args);
    for (uint32_t left = batcher->wanted & function->resolved; left != 0; left &= left - 1)
        args[__builtin_ctz(left)].value = peer_decode(args[__builtin_ctz(left)].value, args[function->place].value);
    batcher->call.failed = function->failure >= 0 && args[function->failure].value != 0;
    int64_t row = batcher->rows == NULL ? 0 : grouper_column_at(batcher->rows, first);
    double mean = durations_of_call(&batcher->durations, bytes / calls, row)->mean;
    batcher->visit(&(rondo_batch){&batcher->call, calls, bytes, mean * (double)calls}, batcher->context);
}

static uint32_t wanted_params(const struct function *function, uint32_t alike)
{
    uint32_t wanted = 0;
    for (size_t i = 0; i < function->layout.param_count; i++)
        wanted |= (uint32_t)((alike >> i & 1) && rondo_param_can_be_alike(&function->params[i])) << i;
    wanted |= wanted & function->resolved ? 1U << function->place : 0;
    const struct layout *layout = &function->layout;
    if (wanted & edited_params(layout))
        wanted |= edited_params(layout) | param_bit(layout->edited - 1) | param_bit(layout->indices);
    return wanted | param_bit(function->failure);
}

static void batch_token(struct batcher *batcher, struct use use, uint32_t alike)
{
    struct view *view = &batcher->cursor->view;
    const struct function *function = batcher->function = token_function(view->trace, use.entity);
    batcher->wanted = wanted_params(function, alike);
    batcher->call = view_blank_call(view, use.entity, batcher->args);
    batcher->durations = durations_of_token(view, batcher->cursor->group, use.entity);
    batcher->rows = NULL;
    grouper_begin(&batcher->grouper, view, use.entity);
    batcher->grouper.splits_sizes = batcher->durations.differs_by_size;
    bool may_fold = true;
    for (size_t i = 0, names = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        bool is_name = param_takes_name(param);
        batcher->args[i] = (rondo_arg){param->is_array || !(function->plain >> i & 1) ? -1 : 0, NULL, NULL};
        batcher->first_column[i] = batcher->grouper.count;
        batcher->names[i] = NULL;
        if ((batcher->wanted >> i & 1) && is_name)
            add_name(batcher, i, names, param->column + param->kind->columns - 1);
        else if (batcher->wanted >> i & 1)
            may_fold &= add_values(batcher, i, use.count);
        names += is_name;
    }
    if (batcher->rows != NULL && durations_have_files(view, &batcher->durations))
        durations_tell_files_apart(view, &batcher->durations, use.count);
    if (may_fold)
        grouper_run(&batcher->grouper, use.count);
    for (uint64_t call = 0; !may_fold && call < use.count; call++)
        take_batch(&batcher->grouper, call, 1, grouper_bytes_of(&batcher->grouper, call));
}

static void visit_token(rondo_cursor *cursor, struct use use, void *data)
{
    struct batcher *batcher = data;
    uint32_t alike = batcher->alike[cursor->view.trace->function_index[use.entity]];
    if (alike != RONDO_LEAVE_OUT)
        batch_token(batcher, use, alike);
}

bool rondo_cursor_batches(rondo_cursor *cursor, int64_t rank, const uint32_t *alike,
                          void (*visit)(const rondo_batch *, void *), void *context)
{
    struct batcher batcher = {.grouper.take = take_batch, .cursor = cursor, .alike = alike, visit, context};
    return visit_tokens(cursor, rank, visit_token, &batcher);
}
