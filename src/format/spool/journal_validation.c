#include "format/spool/journal_validation.h"

#include "compress/name_patterns.h"
#include "compress/series.h"
#include "compress/series_packing.h"
#include "compress/stream_recorder.h"
#include "format/column_traits.h"
#include "format/reader_limits.h"

/* No stream gets this far, and sums of a few such lengths do not overflow. */
static const uint64_t LONGEST_RUN = (uint64_t)1 << 50;

struct audit {
    const struct arena *image;
    struct arena arena, spare;
    struct table seen; /* 1 + the entity type of each object */
    uint64_t work;     /* the remaining budget; objects can be shared, so the image's size is no bound */
};

static void require(struct audit *audit, bool holds)
{
    if (!holds)
        arena_fail(&audit->arena, AUDIT_DAMAGED);
}

static void spend(struct audit *audit, uint64_t work)
{
    require(audit, work <= audit->work);
    audit->work -= work;
}

/* Checks and returns an object of `size` bytes that is followed by `count` items. */
static const void *object_at(struct audit *audit, uint64_t where, size_t size, uint64_t count, size_t item_size)
{
    size_t used = audit->image->used;
    require(audit, where > 0 && where < used && count < used && where * 8 + size + count * item_size <= used);
    /* Whoever exports the image writes to its state first, which must change nothing else. */
    uint64_t state = (uint64_t)arena_header(audit->image)->root * 8;
    require(audit, where * 8 + size + count * item_size <= state || where * 8 >= state + sizeof(struct stream_state));
    spend(audit, 1 + count);
    return arena_at(audit->image, (ref)where);
}

static const void *items_of(struct audit *audit, const struct vector *vector, size_t item_size)
{
    return vector->items == 0 && vector->count == 0 ? NULL
                                                    : object_at(audit, vector->items, 0, vector->count, item_size);
}

/* Returns whether the object is met for the first time. It must have the same type each time. */
static bool is_new(struct audit *audit, uint64_t where, enum entity_type type)
{
    uint64_t seen = table_get(&audit->arena, &audit->seen, where);
    require(audit, seen == 0 || seen == 1U + type);
    if (seen == 0)
        table_put(&audit->arena, &audit->seen, where, 1U + type);
    return seen == 0;
}

static const struct step *check_steps(struct audit *audit, const struct cycle *cycle)
{
    const struct step *steps = items_of(audit, &cycle->steps, sizeof *steps);
    uint64_t length = 0;
    for (size_t i = 0; i < cycle->steps.count; i++) {
        require(audit, steps[i].back <= i && steps[i].length > 0 && steps[i].length < LONGEST_RUN - length);
        length += steps[i].length;
        /* A repeat plays whole nodes. */
        size_t start = i;
        for (; start > i - steps[i].back; spend(audit, 1))
            start -= 1 + steps[start - 1].back;
        require(audit, start == i - steps[i].back);
    }
    return steps;
}

static void check_history(struct audit *audit, ref where)
{
    const struct history *history = object_at(audit, where, sizeof *history, 0, 0);
    size_t count = history->runs.steps.count;
    require(audit, count < PACK_MOST_STEPS);
    const struct step *steps = check_steps(audit, &history->runs);
    require(audit, !history->runs.open || (count > 0 && steps[count - 1].back != 0));
    steps = check_steps(audit, &history->chunks);
    for (size_t i = 0; i < history->chunks.steps.count; i++) {
        if (steps[i].back != 0)
            continue;
        const struct chunk *chunk = object_at(audit, (uint64_t)steps[i].value, sizeof *chunk, 0, 0);
        object_at(audit, (uint64_t)steps[i].value, sizeof *chunk, chunk->size, 1);
    }
}

static void check_column(struct audit *audit, struct column column)
{
    require(audit, column.run < LONGEST_RUN && column.started <= 1);
    if (column.history == 0)
        return;
    check_history(audit, column.history);
    series_parse(&audit->spare, column_series(audit->image, &column, &audit->spare));
    arena_reset(&audit->spare);
}

static struct slice text_at(struct audit *audit, uint64_t where, size_t longest)
{
    const struct text *text = object_at(audit, where, sizeof *text, 0, 0);
    require(audit, text->size <= longest);
    object_at(audit, where, sizeof *text + text->size, 0, 0);
    return (struct slice){text->bytes, text->size};
}

static struct layout check_function(struct audit *audit, ref where)
{
    struct layout layout;
    is_new(audit, where, ENTITY_FUNCTION);
    require(audit, layout_parse(text_at(audit, where, LONGEST_TEXT), &layout));
    return layout;
}

static void check_site(struct audit *audit, ref where)
{
    struct slice bytes = text_at(audit, where, STREAM_SITE_FRAMES * sizeof(struct site_frame));
    const struct site_frame *frames = (const void *)bytes.data;
    is_new(audit, where, ENTITY_SITE);
    for (size_t i = 0; i < bytes.size / sizeof *frames; i++) {
        text_at(audit, frames[i].module, LONGEST_TEXT);
        is_new(audit, frames[i].module, ENTITY_MODULE);
    }
}

static void check_name(struct audit *audit, ref where)
{
    if (!is_new(audit, where, ENTITY_NAME))
        return;
    const struct name *name = object_at(audit, where, sizeof *name, 0, 0);
    object_at(audit, where, sizeof *name, name->column_count, sizeof *name->columns);
    require(audit, name_column_count(text_at(audit, name->pattern, LONGEST_TEXT)) == name->column_count);
    for (size_t c = 0; c < name->column_count; c++)
        check_column(audit, name->columns[c]);
}

static void check_tallies(struct audit *audit, ref list, uint32_t highest_key)
{
    enum { MOST_TALLIES = 128 };
    const struct keyed_tally *entry;
    for (size_t count = 0; list != 0; list = entry->next) {
        entry = object_at(audit, list, sizeof *entry, 0, 0);
        require(audit, ++count < MOST_TALLIES && entry->key <= highest_key);
        if (entry->long_gaps != 0)
            check_column(
                audit,
                ((const struct long_gaps *)object_at(audit, entry->long_gaps, sizeof(struct long_gaps), 0, 0))->levels);
    }
}

static void check_token(struct audit *audit, ref where)
{
    const struct token *token = object_at(audit, where, sizeof *token, 0, 0);
    struct layout layout = check_function(audit, token->key.function);
    struct token_traits traits = traits_of(&layout);
    require(audit, token->key.depth < STREAM_DEPTHS && token->traits.column_count == traits.column_count &&
                       token->traits.peer_columns == traits.peer_columns &&
                       token->traits.place_column == traits.place_column &&
                       token->traits.number_arrays == traits.number_arrays);
    object_at(audit, where, sizeof *token, traits.column_count, sizeof *token->columns);
    check_site(audit, token->key.site);
    for (size_t n = 0; n < STREAM_TOKEN_NAMES; n++) {
        require(audit, (token->key.names[n] != 0) == (n < layout.name_count));
        if (n < layout.name_count)
            check_name(audit, token->key.names[n]);
    }
    for (size_t c = 0; c < traits.column_count; c++)
        check_column(audit, stream_whole_column(token, c));
    check_tallies(audit, token->gaps, UINT32_MAX);
    check_tallies(audit, token->durations, SIZE_CLASS_COUNT - 1);
}

/* Checks a token or body, and returns it as a body. */
static const struct body *check_symbol(struct audit *audit, uint64_t where, uint32_t tallest)
{
    const struct body *body = object_at(audit, where, sizeof *body, 0, 0);
    require(audit, body->symbol.height <= tallest);
    if (!is_new(audit, where, body->symbol.height == 0 ? ENTITY_TOKEN : ENTITY_BODY))
        return body;
    if (body->symbol.height == 0) {
        check_token(audit, (ref)where);
        return body;
    }
    object_at(audit, where, sizeof *body, body->length, sizeof *body->positions);
    require(audit, body->length > 0 && body->iterations < LONGEST_RUN);
    for (const struct position *position = body->positions; position < body->positions + body->length; position++) {
        check_symbol(audit, position->node.symbol, body->symbol.height - 1);
        require(audit, position->since <= body->iterations);
        if (position->earlier == 0)
            continue;
        const struct column *earlier = object_at(audit, position->earlier, sizeof *earlier, 0, 0);
        check_column(audit, *earlier);
        require(audit, column_length(audit->image, earlier) == position->since);
    }
    return body;
}

static void check_node(void *audit, struct node node)
{
    require(audit, node.count < LONGEST_RUN);
    check_symbol(audit, node.symbol, FOLD_DEEPEST);
}

static void check_fold(struct audit *audit, const struct fold *fold)
{
    items_of(audit, &fold->past.symbols, sizeof(ref));
    check_column(audit, fold->past.places);
    check_column(audit, fold->past.counts);
    require(audit, column_length(audit->image, &fold->past.places) <= audit->work);
    items_of(audit, &fold->stack, sizeof(struct node));
    require(audit, fold->depth <= FOLD_DEEPEST && fold->ahead < LONGEST_RUN);
    for (const struct fold_frame *frame = fold->frames; frame < fold->frames + fold->depth; frame++) {
        const struct body *body = check_symbol(audit, frame->body, FOLD_DEEPEST);
        require(audit, body->symbol.height > 0 && frame->at < body->length);
    }
    fold_visit(audit->image, fold, &audit->arena, check_node, audit);
}

/* An entry's tally is only looked up among those that have been checked, and any row of a name can be read. */
static void check_files(struct audit *audit, ref where)
{
    const struct file_table *table = object_at(audit, where, sizeof *table, 0, 0);
    require(audit, table->sets <= FILE_TIME_MOST_SETS);
    object_at(audit, where, sizeof *table, (uint64_t)table->sets * FILE_TIME_WAYS, sizeof *table->entries);
}

static void check_state(struct audit *audit, const struct stream_state *state)
{
    check_fold(audit, &state->fold);
    if (state->files != 0)
        check_files(audit, state->files);
    if (state->host.name != 0)
        check_name(audit, state->host.name);
    for (size_t c = 0; c < COUNT_OF(state->order.edge_columns); c++)
        check_column(audit, state->order.edge_columns[c]);
    for (size_t depth = 0; depth < STREAM_DEPTHS; depth++) {
        if (state->early[depth].token != 0)
            check_symbol(audit, state->early[depth].token, 0);
        if (state->under_way[depth] == 0)
            continue;
        check_function(audit, (ref)state->under_way[depth]);
        check_site(audit, state->under_way[depth] >> 32);
    }
    const struct exact_chunk *chunk;
    for (ref at = state->times.first; at != 0; at = chunk->next) {
        chunk = object_at(audit, at, sizeof *chunk, 0, 0);
        require(audit, chunk->used <= EXACT_CHUNK_BYTES && (chunk->next == 0 || chunk->next >= at + sizeof *chunk / 8));
    }
}

static const char *try_audit(struct audit *audit)
{
    jmp_buf jump;
    audit->spare.escape = &jump;
    if (!ARENA_TRY(&audit->arena, jump)) {
        const char *cause = audit->arena.error != NULL ? audit->arena.error : audit->spare.error;
        return cause == ARENA_NO_MEMORY ? cause : AUDIT_DAMAGED;
    }
    check_state(audit, arena_at(audit->image, arena_header(audit->image)->root));
    return NULL;
}

const char *validate_image(const struct arena *image)
{
    enum { WORK_FOR_EACH_BYTE = 64 };
    struct audit audit = {.image = image, .work = WORK_FOR_EACH_BYTE * image->used};
    bool has_room = arena_borrow(&audit.arena) && arena_borrow(&audit.spare);
    audit.arena.limit = audit.spare.limit = image->limit;
    const char *problem = has_room ? try_audit(&audit) : ARENA_NO_MEMORY;
    arena_give_back(&audit.arena);
    arena_give_back(&audit.spare);
    return problem;
}
