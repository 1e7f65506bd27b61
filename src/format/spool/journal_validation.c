#include "format/spool/journal_validation.h"

#include "compress/name_patterns.h"
#include "compress/series.h"
#include "compress/series_packing.h"
#include "compress/stream_recorder.h"
#include "format/reader_limits.h"
#include "format/token_traits.h"

/* No stream gets this far, and sums of a few such lengths do not overflow. */
static const uint64_t LONGEST_RUN = (uint64_t)1 << 50;

struct validator {
    const struct arena *image;
    struct arena arena, spare;
    struct table seen; /* 1 + the entity type of each object */
    uint64_t work;     /* the remaining budget; objects can be shared, so the image's size is no bound */
};

static void require(struct validator *validator, bool holds)
{
    if (!holds)
        arena_fail(&validator->arena, JOURNAL_DAMAGED);
}

static void spend(struct validator *validator, uint64_t work)
{
    require(validator, work <= validator->work);
    validator->work -= work;
}

/* Checks and returns an object of `size` bytes that is followed by `count` items. */
static const void *object_at(struct validator *validator, uint64_t where, size_t size, uint64_t count, size_t item_size)
{
    size_t used = validator->image->used;
    require(validator, where > 0 && where < used && count < used && where * 8 + size + count * item_size <= used);
    /* Whoever exports the image writes to its state first, which must change nothing else. */
    uint64_t state = (uint64_t)arena_header(validator->image)->root * 8;
    require(validator,
            where * 8 + size + count * item_size <= state || where * 8 >= state + sizeof(struct stream_state));
    spend(validator, 1 + count);
    return arena_at(validator->image, (ref)where);
}

static const void *items_of(struct validator *validator, const struct vector *vector, size_t item_size)
{
    return vector->items == 0 && vector->count == 0 ? NULL
                                                    : object_at(validator, vector->items, 0, vector->count, item_size);
}

/* Returns whether the object is met for the first time. It must have the same type each time. */
static bool is_new(struct validator *validator, uint64_t where, enum entity_type type)
{
    uint64_t seen = table_get(&validator->arena, &validator->seen, where);
    require(validator, seen == 0 || seen == 1U + type);
    if (seen == 0)
        table_put(&validator->arena, &validator->seen, where, 1U + type);
    return seen == 0;
}

static const struct step *check_steps(struct validator *validator, const struct cycle *cycle)
{
    const struct step *steps = items_of(validator, &cycle->steps, sizeof *steps);
    uint64_t length = 0;
    for (size_t i = 0; i < cycle->steps.count; i++) {
        require(validator, steps[i].back <= i && steps[i].length > 0 && steps[i].length < LONGEST_RUN - length);
        length += steps[i].length;
        /* A repeat plays whole nodes. */
        size_t start = i;
        for (; start > i - steps[i].back; spend(validator, 1))
            start -= 1 + steps[start - 1].back;
        require(validator, start == i - steps[i].back);
    }
    return steps;
}

static void check_history(struct validator *validator, ref where)
{
    const struct history *history = object_at(validator, where, sizeof *history, 0, 0);
    size_t count = history->runs.steps.count;
    require(validator, count < PACK_MOST_STEPS);
    const struct step *steps = check_steps(validator, &history->runs);
    require(validator, !history->runs.open || (count > 0 && steps[count - 1].back != 0));
    steps = check_steps(validator, &history->chunks);
    for (size_t i = 0; i < history->chunks.steps.count; i++) {
        if (steps[i].back != 0)
            continue;
        const struct chunk *chunk = object_at(validator, (uint64_t)steps[i].value, sizeof *chunk, 0, 0);
        object_at(validator, (uint64_t)steps[i].value, sizeof *chunk, chunk->size, 1);
    }
}

static void check_column(struct validator *validator, struct column column)
{
    require(validator, column.run < LONGEST_RUN && column.started <= 1);
    if (column.history == 0)
        return;
    check_history(validator, column.history);
    series_parse(&validator->spare, column_series(validator->image, &column, &validator->spare));
    arena_reset(&validator->spare);
}

static struct slice text_at(struct validator *validator, uint64_t where, size_t longest)
{
    const struct text *text = object_at(validator, where, sizeof *text, 0, 0);
    require(validator, text->size <= longest);
    object_at(validator, where, sizeof *text + text->size, 0, 0);
    return (struct slice){text->bytes, text->size};
}

static struct layout check_function(struct validator *validator, ref where)
{
    struct layout layout;
    is_new(validator, where, ENTITY_FUNCTION);
    require(validator, layout_parse(text_at(validator, where, LONGEST_TEXT), &layout));
    return layout;
}

static void check_site(struct validator *validator, ref where)
{
    struct slice bytes = text_at(validator, where, STREAM_SITE_FRAMES * sizeof(struct site_frame));
    const struct site_frame *frames = (const void *)bytes.data;
    is_new(validator, where, ENTITY_SITE);
    for (size_t i = 0; i < bytes.size / sizeof *frames; i++) {
        text_at(validator, frames[i].module, LONGEST_TEXT);
        is_new(validator, frames[i].module, ENTITY_MODULE);
    }
}

static void check_name(struct validator *validator, ref where)
{
    if (!is_new(validator, where, ENTITY_NAME))
        return;
    const struct name *name = object_at(validator, where, sizeof *name, 0, 0);
    object_at(validator, where, sizeof *name, name->column_count, sizeof *name->columns);
    require(validator, name_column_count(text_at(validator, name->pattern, LONGEST_TEXT)) == name->column_count);
    for (size_t c = 0; c < name->column_count; c++)
        check_column(validator, name->columns[c]);
}

static void check_tallies(struct validator *validator, ref list, uint32_t highest_key)
{
    enum { MOST_TALLIES = 128 };
    const struct keyed_tally *entry;
    for (size_t count = 0; list != 0; list = entry->next) {
        entry = object_at(validator, list, sizeof *entry, 0, 0);
        require(validator, ++count < MOST_TALLIES && entry->key <= highest_key);
        if (entry->long_gaps != 0)
            check_column(validator, ((const struct long_gaps *)object_at(validator, entry->long_gaps,
                                                                         sizeof(struct long_gaps), 0, 0))
                                        ->levels);
    }
}

static void check_token(struct validator *validator, ref where)
{
    const struct token *token = object_at(validator, where, sizeof *token, 0, 0);
    struct layout layout = check_function(validator, token->key.function);
    struct token_traits traits = token_traits_of(&layout);
    require(validator, token->key.depth < STREAM_DEPTHS && token->traits.column_count == traits.column_count &&
                           token->traits.peer_columns == traits.peer_columns &&
                           token->traits.place_column == traits.place_column &&
                           token->traits.number_arrays == traits.number_arrays);
    object_at(validator, where, sizeof *token, traits.column_count, sizeof *token->columns);
    check_site(validator, token->key.site);
    for (size_t n = 0; n < STREAM_TOKEN_NAMES; n++) {
        require(validator, (token->key.names[n] != 0) == (n < layout.name_count));
        if (n < layout.name_count)
            check_name(validator, token->key.names[n]);
    }
    for (size_t c = 0; c < traits.column_count; c++)
        check_column(validator, stream_whole_column(token, c));
    check_tallies(validator, token->gaps, UINT32_MAX);
    check_tallies(validator, token->durations, SIZE_CLASS_COUNT - 1);
}

/* Checks a token or body, and returns it as a body. */
static const struct body *check_symbol(struct validator *validator, uint64_t where, uint32_t tallest)
{
    const struct body *body = object_at(validator, where, sizeof *body, 0, 0);
    require(validator, body->symbol.height <= tallest);
    if (!is_new(validator, where, body->symbol.height == 0 ? ENTITY_TOKEN : ENTITY_BODY))
        return body;
    if (body->symbol.height == 0) {
        check_token(validator, (ref)where);
        return body;
    }
    object_at(validator, where, sizeof *body, body->length, sizeof *body->positions);
    require(validator, body->length > 0 && body->iterations < LONGEST_RUN);
    for (const struct position *position = body->positions; position < body->positions + body->length; position++) {
        check_symbol(validator, position->node.symbol, body->symbol.height - 1);
        require(validator, position->since <= body->iterations);
        if (position->earlier == 0)
            continue;
        const struct column *earlier = object_at(validator, position->earlier, sizeof *earlier, 0, 0);
        check_column(validator, *earlier);
        require(validator, column_length(validator->image, earlier) == position->since);
    }
    return body;
}

static void check_node(void *validator, struct node node)
{
    require(validator, node.count < LONGEST_RUN);
    check_symbol(validator, node.symbol, FOLD_DEEPEST);
}

static void check_fold(struct validator *validator, const struct fold *fold)
{
    items_of(validator, &fold->overflow.symbols, sizeof(ref));
    check_column(validator, fold->overflow.places);
    check_column(validator, fold->overflow.counts);
    require(validator, column_length(validator->image, &fold->overflow.places) <= validator->work);
    items_of(validator, &fold->stack, sizeof(struct node));
    require(validator, fold->depth <= FOLD_DEEPEST && fold->ahead < LONGEST_RUN);
    for (const struct fold_frame *frame = fold->frames; frame < fold->frames + fold->depth; frame++) {
        const struct body *body = check_symbol(validator, frame->body, FOLD_DEEPEST);
        require(validator, body->symbol.height > 0 && frame->at < body->length);
    }
    fold_visit(validator->image, fold, &validator->arena, check_node, validator);
}

/* An entry's tally is only looked up among those that have been checked, and any row of a name can be read. */
static void check_files(struct validator *validator, ref where)
{
    const struct file_table *table = object_at(validator, where, sizeof *table, 0, 0);
    require(validator, table->sets <= FILE_TIME_MOST_SETS);
    object_at(validator, where, sizeof *table, (uint64_t)table->sets * FILE_TIME_WAYS, sizeof *table->entries);
}

static void check_state(struct validator *validator, const struct stream_state *state)
{
    check_fold(validator, &state->fold);
    if (state->files != 0)
        check_files(validator, state->files);
    if (state->host.name != 0)
        check_name(validator, state->host.name);
    for (size_t c = 0; c < COUNT_OF(state->order.edge_columns); c++)
        check_column(validator, state->order.edge_columns[c]);
    for (size_t depth = 0; depth < STREAM_DEPTHS; depth++) {
        if (state->early[depth].token != 0)
            check_symbol(validator, state->early[depth].token, 0);
        if (state->active_calls[depth] == 0)
            continue;
        check_function(validator, (ref)state->active_calls[depth]);
        check_site(validator, state->active_calls[depth] >> 32);
    }
    const struct exact_chunk *chunk;
    for (ref at = state->times.first; at != 0; at = chunk->next) {
        chunk = object_at(validator, at, sizeof *chunk, 0, 0);
        require(validator,
                chunk->used <= EXACT_CHUNK_BYTES && (chunk->next == 0 || chunk->next >= at + sizeof *chunk / 8));
    }
}

static const char *try_validate(struct validator *validator)
{
    jmp_buf jump;
    validator->spare.escape = &jump;
    if (!ARENA_TRY(&validator->arena, jump)) {
        const char *cause = validator->arena.error != NULL ? validator->arena.error : validator->spare.error;
        return cause == ARENA_NO_MEMORY ? cause : JOURNAL_DAMAGED;
    }
    check_state(validator, arena_at(validator->image, arena_header(validator->image)->root));
    return NULL;
}

const char *journal_validate(const struct arena *image)
{
    enum { WORK_FOR_EACH_BYTE = 64 };
    struct validator validator = {.image = image, .work = WORK_FOR_EACH_BYTE * image->used};
    bool has_room = arena_open_cached(&validator.arena) && arena_open_cached(&validator.spare);
    validator.arena.limit = validator.spare.limit = image->limit;
    const char *problem = has_room ? try_validate(&validator) : ARENA_NO_MEMORY;
    arena_close_cached(&validator.arena);
    arena_close_cached(&validator.spare);
    return problem;
}
