/* Turns the next values of a token's columns into a call, undoing each coding of descriptor.h. */
#include "format/constants.h"
#include "format/reader/cursor.h"
#include "format/reader_limits.h"
#include "format/text_phrases.h"

static void read_items(struct buffer *room, struct series_reader *readers, size_t count, size_t width, rondo_arg *arg)
{
    int64_t *items = (void *)buffer_room(room, count * width * sizeof *items);
    arg->items = items;
    for (size_t i = 0; i < count; i++)
        for (size_t w = 0; w < width; w++)
            *items++ = series_next(&readers[w]);
}

static void read_array(struct buffer *room, const struct kind *kind, struct series_reader *readers, rondo_arg *arg)
{
    arg->value = series_next(readers++);
    if (arg->value < -1)
        arena_fail_damaged(room->arena);
    if (arg->value < 0)
        return;
    limit_check(room->arena, (uint64_t)arg->value, MOST_ITEMS, "items in an array");
    if (kind->coding != CODING_TEXT) {
        read_items(room, readers, (size_t)arg->value, kind->columns, arg);
        return;
    }
    for (int64_t i = 0; i < arg->value && room->size <= MOST_ITEMS; i++)
        text_append_item(room, series_next(readers));
    limit_check(room->arena, room->size, MOST_ITEMS, "bytes in an argument");
    *buffer_room(room, 1) = '\0';
    arg->text = (const char *)room->data;
    arg->value = (int64_t)room->size;
    room->size = 0;
}

static size_t predictor_of(const struct function *function, const rondo_arg *args)
{
    bool is_mpi_file = function->layout.params[function->file].kind->slot_prefix != NULL;
    return offset_predictor(args[function->file].value, is_mpi_file);
}

static void read_param(rondo_cursor *cursor, struct decoded *decoded, size_t index, size_t *names)
{
    struct symbol_reader *token = cursor->token;
    const struct param_layout *param = &token->function->layout.params[index];
    struct series_reader *readers = &token->readers[param->column];
    rondo_arg *arg = &decoded->args[index];
    if (param->is_edited) {
        arg->value = edited_decode(&cursor->view.arena, &token->edited, readers, arg[-1].value);
        arg->items = arg->value < 0 ? NULL : token->edited.items;
        return;
    }
    if (param->is_array) {
        *arg = (rondo_arg){0, NULL, NULL};
        read_array(&decoded->items[index], param->kind, readers, arg);
        return;
    }
    switch (param->kind->coding) {
    case CODING_STATUS:
    case CODING_COMPLETION:
        arg->value = 1;
        read_items(&decoded->items[index], readers, 1, param->kind->columns, arg);
        break;
    case CODING_OPEN_FILE:
    case CODING_PATH:
        if (param->kind->coding == CODING_OPEN_FILE)
            arg->value = series_next(readers++);
        if (*names == 0)
            decoded->call.file = NULL;
        arg->text = name_of_row(token->names[(*names)++], series_next(readers));
        if (decoded->call.file == NULL && arg->text[0] != '\0')
            decoded->call.file = arg->text;
        break;
    default:
        break;
    }
}

/* Works out the values that depend on other parameters. */
static void resolve_param(rondo_cursor *cursor, const struct function *function, struct decoded *decoded, size_t index)
{
    const rondo_call *call = &decoded->call;
    rondo_arg *args = decoded->args, *arg = &args[index];
    switch (function->layout.params[index].kind->coding) {
    case CODING_PEER:
        arg->value = peer_decode(arg->value, args[function->place].value);
        break;
    case CODING_MOVED:
    case CODING_ZERO:
        arg->value = call->failed ? -1 : function->layout.params[index].kind->coding == CODING_MOVED ? call->bytes : 0;
        break;
    case CODING_TAKEN:
        arg->value = call->bytes > 0 ? call->bytes : -1;
        break;
    case CODING_ITEMS:
        arg->value =
            function->unit >= 0 && args[function->unit].value > 0 ? call->bytes / args[function->unit].value : 0;
        break;
    case CODING_SEEK:
        arg->value = wrapping_add(arg->value, args[1].value);
        offset_note_seek(&cursor->predictors, predictor_of(function, args), arg->value);
        break;
    default:
        break;
    }
}

static void sum_up(const struct function *function, struct decoded *decoded)
{
    const rondo_arg *args = decoded->args;
    rondo_call *call = &decoded->call;
    call->failed = function->failure >= 0 && args[function->failure].value != 0;
    call->bytes = function->amount < 0 ? 0 : args[function->amount].value;
    if (function->unit >= 0)
        call->bytes = wrapping_mul(call->bytes, (uint64_t)args[function->unit].value);
    if (function->shortfall >= 0)
        call->bytes = wrapping_sub(call->bytes, args[function->shortfall].value);
}

void cursor_decode(rondo_cursor *cursor, struct decoded *decoded, uint32_t params)
{
    struct symbol_reader *token = cursor->token;
    const struct function *function = token->function;
    rondo_arg *args = decoded->args;
    size_t names = 0;
    for (uint32_t left = params & function->plain; left != 0; left &= left - 1)
        args[__builtin_ctz(left)].value =
            series_next(&token->readers[function->layout.params[__builtin_ctz(left)].column]);
    for (uint32_t left = params & function->compound; left != 0; left &= left - 1)
        read_param(cursor, decoded, (size_t)__builtin_ctz(left), &names);
    if (params & param_bit(function->layout.edited))
        edited_resolve_completions(&cursor->view.arena, &token->edited, &function->layout, args);
    if (params & function->summed)
        sum_up(function, decoded);
    if (params & param_bit(function->offset)) {
        if (params >> function->file & 1)
            decoded->end = &cursor->predictors.ends[predictor_of(function, args)];
        cursor_decode_offset(token, decoded);
    }
    for (uint32_t left = params & function->resolved; left != 0; left &= left - 1)
        resolve_param(cursor, function, decoded, (size_t)__builtin_ctz(left));
}
