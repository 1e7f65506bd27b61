/* Drafts what a class keeps of its loops, and of all else that depends on the order of its calls: their depths, their
 * texts and the edges before them. One walk over the stream does it all. */
#include "format/offset_prediction.h"
#include "format/reader_limits.h"
#include "format/text_phrases.h"
#include "model/rewrite/rewrite_state.h"
#include "model/rewrite/round_columns.h"

/* What becomes of a symbol. A body that is left with one symbol becomes that symbol. */
struct new_symbol {
    bool is_mapped;
    uint32_t number; /* 1 + its draft, or 0 if nothing is left of it */
    uint64_t runs;   /* of the draft, with their weights, since the loop around it last took them */
    /* For a body. */
    size_t length;
    uint32_t *places; /* by original position: the position in the draft */
    uint64_t *counts; /* by position in the draft, in the current iteration */
    /* The counts of a body's draft, which several bodies may share, or the columns of a token's texts. */
    struct round_column *columns;
};

struct barrier_edges {
    struct series_reader positions, sources, counts;
    int64_t last_counts[EDGE_PREDICTORS];
    uint64_t left;
    int64_t next, waiting; /* the counts of the edge at the walk's stop, and of one that waits for a call to be kept */
    int64_t kept_count, last_kept;
    struct column kept_positions, kept_counts;
};

struct drafting {
    struct round_walk walk;
    struct rewrite *rewrite;
    const struct class_symbols *symbols;
    struct arena *arena;
    struct new_symbol *new_symbols; /* by original entity */
    struct table bodies;            /* by draft: the ref of its columns */
    struct round_columns columns;
    struct vector root_symbols;
    struct column root_counts;
    uint64_t last_root_count;
    uint64_t kept_calls;
    size_t open_calls, kept_above[STREAM_DEPTHS + 1];
    bool watches_offsets;
    uint64_t lost_predictors; /* a bit for each that was last set by a call that is left out */
    struct barrier_edges edges;
    struct buffer texts[DESCRIPTOR_MOST_PARAMS];
};

static struct member member_of_column(struct drafting *drafting, const struct column *column)
{
    return member_of_series(&drafting->rewrite->lasting, column_series(drafting->arena, column, drafting->arena), 0);
}

static uint32_t map_symbol(struct drafting *drafting, size_t index);

static void map_body(struct drafting *drafting, const struct entity *body, struct new_symbol *new)
{
    struct arena *arena = drafting->arena;
    uint32_t *symbols = ARENA_NEW(arena, uint32_t, body->ref_count);
    new->places = ARENA_NEW(arena, uint32_t, body->ref_count);
    for (size_t r = 0; r < body->ref_count; r++) {
        uint32_t number = map_symbol(drafting, body->refs[r]);
        if (number != 0 && (new->length == 0 || symbols[new->length - 1] != number - 1))
            symbols[new->length++] = number - 1;
        new->places[r] = (uint32_t)larger(new->length, 1) - 1;
    }
    new->counts = ARENA_NEW(arena, uint64_t, new->length + 1);
    if (new->length < 2) {
        new->number = new->length == 0 ? 0 : 1 + symbols[0];
        return;
    }
    new->number = 1 + draft_of_loop(drafting->rewrite, ENTITY_BODY, symbols, new->length);
    if (table_get(arena, &drafting->bodies, new->number) == 0)
        table_put(arena, &drafting->bodies, new->number,
                  arena_ref(arena, ARENA_NEW(arena, struct round_column, new->length)));
    new->columns = arena_at(arena, (ref)table_get(arena, &drafting->bodies, new->number));
}

/* Returns 1 + the draft that stands for a symbol, or 0. */
static uint32_t map_symbol(struct drafting *drafting, size_t index)
{
    struct new_symbol *new = &drafting->new_symbols[index];
    const struct entity *entity = original_entity(drafting->rewrite, index);
    if (new->is_mapped || drafting->symbols->counts[index] == 0)
        return new->number;
    new->is_mapped = true;
    if (entity->type == ENTITY_BODY) {
        map_body(drafting, entity, new);
    } else if (drafting->symbols->is_kept[index]) {
        new->number = 1 + draft_of(drafting->rewrite, index);
    }
    return new->number;
}

static void add_to_root(struct drafting *drafting, uint32_t symbol, uint64_t count)
{
    struct vector *symbols = &drafting->root_symbols;
    if (symbols->count == 0 || VECTOR_ITEMS(drafting->arena, symbols, uint32_t)[symbols->count - 1] != symbol) {
        column_append(drafting->arena, &drafting->root_counts, (int64_t)drafting->last_root_count, symbols->count > 0);
        *VECTOR_PUSH(drafting->arena, symbols, uint32_t) = symbol;
        drafting->last_root_count = 0;
    }
    drafting->last_root_count += count;
}

static void end_position(struct round_walk *walk, struct round_symbol *loop, size_t position)
{
    struct drafting *drafting = (struct drafting *)walk;
    struct new_symbol *inner = &drafting->new_symbols[loop->symbols[position]->entity],
                      *outer = &drafting->new_symbols[loop->entity];
    if (inner->runs == 0)
        return;
    if (loop->entity == walk->view->root)
        add_to_root(drafting, inner->number - 1, inner->runs);
    else
        outer->counts[outer->places[position]] += walk->weight == 1 ? inner->runs : inner->runs / walk->weight;
    inner->runs = 0;
}

/* An iteration that is left without calls is left out. */
static void end_iteration(struct round_walk *walk, struct round_symbol *body)
{
    struct drafting *drafting = (struct drafting *)walk;
    struct new_symbol *new = &drafting->new_symbols[body->entity];
    size_t first = 0;
    while (first < new->length &&new->counts[first] == 0)
        first++;
    if (first == new->length)
        return;
    new->runs += walk->weight *(new->length == 1 ? new->counts[0] : 1);
    for (size_t p = 0; p < new->length; p++) {
        if (new->length > 1)
            round_column_put(&drafting->columns, walk, &new->columns[p], (int64_t) new->counts[p]);
        new->counts[p] = 0;
    }
}

static void end_rounds(struct round_walk *walk, uint64_t rounds)
{
    round_columns_repeat(&((struct drafting *)walk)->columns, walk, rounds);
}

static bool sets_predictor(const struct function *function)
{
    return function->offset >= 0 || layout_find(&function->layout, CODING_SEEK) >= 0;
}

static uint64_t text_columns(const struct drafting *drafting, size_t token)
{
    const struct layout *layout = &token_function(drafting->rewrite->trace, token)->layout;
    uint64_t columns = 0;
    for (size_t i = 0; drafting->rewrite->renaming != NULL && i < layout->param_count; i++)
        if (layout->params[i].kind->coding == CODING_TEXT && drafting->symbols->is_kept[token])
            columns |= (uint64_t)3 << layout->params[i].column;
    return columns;
}

static uint64_t watched_columns(struct round_walk *walk, size_t token)
{
    struct drafting *drafting = (struct drafting *)walk;
    const struct function *function = token_function(walk->view->trace, token);
    uint64_t columns = text_columns(drafting, token);
    if (columns != 0)
        drafting->new_symbols[token].columns = ARENA_NEW(drafting->arena, struct round_column, bit_length(columns));
    if (!drafting->watches_offsets || !sets_predictor(function))
        return columns;
    if (function->offset >= 0 && drafting->symbols->is_kept[token])
        columns |= (uint64_t)1 << function->layout.params[function->offset].column;
    return columns | (uint64_t)1 << function->layout.params[function->file].column;
}

static const struct series *selector_of(struct round_walk *walk, size_t token)
{
    const struct token_part *part = ((struct drafting *)walk)->symbols->parts[token];
    return part == NULL ? NULL : &part->selector;
}

/* Only a visit to each call can tell an offset that was predicted from a call that is left out. */
static void follow_predictor(struct drafting *drafting, const struct round_symbol *token, bool is_kept)
{
    const struct function *function = token_function(drafting->rewrite->trace, token->entity);
    const struct param_layout *file = &function->layout.params[function->file < 0 ? 0 : function->file];
    if (function->file < 0 || token->readers[file->column] == NULL)
        return;
    uint64_t bit =
        (uint64_t)1 << offset_predictor(series_next(token->readers[file->column]), file->kind->slot_prefix != NULL);
    struct series_reader *predicted =
        function->offset < 0 ? NULL : token->readers[function->layout.params[function->offset].column];
    if (predicted != NULL && series_next(predicted) != 0 && is_kept && (drafting->lost_predictors & bit))
        rewrite_give_up(drafting->rewrite);
    drafting->lost_predictors = is_kept ? drafting->lost_predictors & ~bit : drafting->lost_predictors | bit;
}

static rondo_arg read_text_argument(struct buffer *room, struct series_reader *const *readers)
{
    int64_t length = series_next(readers[0]);
    if (length < -1)
        arena_fail_damaged(room->arena);
    if (length <= 0)
        return (rondo_arg){.value = length};
    limit_check(room->arena, (uint64_t)length, MOST_ITEMS, "items in an array");
    for (room->size = 0; length > 0 && room->size <= MOST_ITEMS; length--)
        text_append_item(room, series_next(readers[1]));
    limit_check(room->arena, room->size, MOST_ITEMS, "bytes in an argument");
    *buffer_room(room, 1) = '\0';
    return (rondo_arg){.value = (int64_t)room->size, .text = (const char *)room->data};
}

static void rename_texts(struct drafting *drafting, const struct round_symbol *token, struct round_column *columns,
                         bool is_kept)
{
    const struct renaming *renaming = drafting->rewrite->renaming;
    const struct layout *layout = &token_function(drafting->rewrite->trace, token->entity)->layout;
    rondo_arg args[DESCRIPTOR_MOST_PARAMS] = {0};
    rondo_call call = view_blank_call(drafting->walk.view, token->entity, args);
    for (size_t i = 0; i < layout->param_count; i++)
        if (layout->params[i].kind->coding == CODING_TEXT)
            args[i] = read_text_argument(&drafting->texts[i], &token->readers[layout->params[i].column]);
    for (size_t i = 0; is_kept && i < layout->param_count; i++) {
        if (layout->params[i].kind->coding != CODING_TEXT)
            continue;
        struct round_column *lengths = &columns[layout->params[i].column];
        int64_t length = args[i].value < 0 ? -1 : 0;
        struct slice text = slice_of_string(args[i].value > 0 ? renaming->text(renaming->context, &call, i) : "");
        for (; text.size > 0; length++)
            round_column_put(&drafting->columns, &drafting->walk, lengths + 1, text_take_item(&text));
        round_column_put(&drafting->columns, &drafting->walk, lengths, length);
    }
}

/* Paths are renamed once all classes are known. These two let them get their aliases in the order of the calls. */
static void announce_modules(const struct rewrite *rewrite, size_t token)
{
    const rondo_site *site = token_site(rewrite->trace, token);
    for (size_t i = 0; site != NULL && i < site->frame_count; i++)
        rewrite->renaming->announce(rewrite->renaming->context, site->frames[i].module->path);
}

static void announce_names(struct rewrite *rewrite, size_t token, const struct token_part *part)
{
    const struct entity *entity = original_entity(rewrite, token);
    const struct layout *layout = &token_function(rewrite->trace, token)->layout;
    for (size_t n = 0; n < layout->name_count; n++) {
        size_t column = row_column_of(layout, n);
        struct series rows = view_series(&rewrite->view, token, column);
        int64_t row = series_at(
            &rows,
            part == NULL ? 0 : VECTOR_ITEMS(&rewrite->lasting, &part->ranges[column], struct series_range)->from);
        rewrite->renaming->announce(rewrite->renaming->context,
                                    name_of_row(view_names(&rewrite->view, entity->refs[TOKEN_NAMES + n]), row));
    }
}

static void find_next_barrier(struct drafting *drafting)
{
    struct barrier_edges *edges = &drafting->edges;
    uint64_t position = drafting->walk.position;
    for (drafting->walk.stop = UINT64_MAX; edges->left > 0 && drafting->walk.stop == UINT64_MAX; edges->left--) {
        position = larger(position, (uint64_t)series_next(&edges->positions));
        int64_t source = series_next(&edges->sources), *last = &edges->last_counts[(uint64_t)source % EDGE_PREDICTORS];
        edges->next = *last = wrapping_add(*last, series_next(&edges->counts));
        drafting->walk.stop = source == EDGE_BARRIER ? position : UINT64_MAX;
    }
}

/* An ordinary edge counts another stream's calls, so it is true only if every call is kept. A barrier edge moves to the
 * next call that is kept. */
static void follow_edges(struct drafting *drafting, bool is_kept)
{
    struct barrier_edges *edges = &drafting->edges;
    for (; drafting->walk.level == 0 && drafting->walk.stop <= drafting->walk.position; find_next_barrier(drafting))
        edges->waiting = edges->next > edges->waiting ? edges->next : edges->waiting;
    if (!is_kept || edges->waiting == 0)
        return;
    column_put(drafting->arena, &edges->kept_positions, (int64_t)drafting->kept_calls);
    column_put(drafting->arena, &edges->kept_counts, edges->waiting - edges->last_kept);
    edges->kept_count++;
    edges->last_kept = edges->waiting;
    edges->waiting = 0;
}

/* A token has one depth, so all its calls must move up alike. */
static void set_depth(struct drafting *drafting, struct draft *draft, size_t depth)
{
    static const uint8_t DEPTHS[] = {0, 1, 2, 3, 4, 5};
    _Static_assert(COUNT_OF(DEPTHS) == STREAM_DEPTHS, "one for each depth");
    if (draft->has_depth && draft->entity.bytes.data[0] != depth)
        rewrite_give_up(drafting->rewrite);
    draft->has_depth = true;
    draft->entity.bytes.data = &DEPTHS[depth];
}

static void take_call(struct round_walk *walk, struct round_symbol *token)
{
    struct drafting *drafting = (struct drafting *)walk;
    struct new_symbol *new = &drafting->new_symbols[token->entity];
    bool is_kept = new->number != 0 && (token->selector == NULL || series_next(token->selector) != 0);
    size_t depth = (size_t)token_depth(walk->view->trace, token->entity);
    if (depth > drafting->open_calls || depth >= STREAM_DEPTHS)
        rewrite_give_up(drafting->rewrite);
    drafting->open_calls = depth + 1;
    drafting->kept_above[depth + 1] = drafting->kept_above[depth] + is_kept;
    follow_edges(drafting, is_kept);
    if (drafting->watches_offsets)
        follow_predictor(drafting, token, is_kept);
    if (!is_kept && new->columns != NULL)
        rename_texts(drafting, token, new->columns, false);
    if (!is_kept)
        return;
    struct draft *draft = draft_at(drafting->rewrite, new->number - 1);
    bool announces = !draft->has_depth && drafting->rewrite->renaming != NULL;
    set_depth(drafting, draft, drafting->kept_above[depth]);
    if (announces)
        announce_modules(drafting->rewrite, token->entity);
    if (new->columns != NULL)
        rename_texts(drafting, token, new->columns, true);
    if (announces)
        announce_names(drafting->rewrite, token->entity, drafting->symbols->parts[token->entity]);
    new->runs += walk->weight;
    drafting->kept_calls += walk->weight;
}

static bool must_watch_offsets(struct rewrite *rewrite, const struct class_symbols *symbols)
{
    bool loses_offsets = false, predicts = false;
    for (const struct use *use = symbols->uses; use < symbols->uses + symbols->use_count; use++) {
        if (original_entity(rewrite, use->entity)->type != ENTITY_TOKEN || use->count == 0)
            continue;
        const struct function *function = token_function(rewrite->trace, use->entity);
        if (!symbols->is_kept[use->entity] || symbols->parts[use->entity] != NULL)
            loses_offsets |= sets_predictor(function);
        if (symbols->is_kept[use->entity] && function->offset >= 0) {
            const struct field *field =
                &original_entity(rewrite, use->entity)->fields[function->layout.params[function->offset].column];
            predicts |= field->variant_count > 0 || field->constant != 0;
        }
    }
    return loses_offsets && predicts;
}

static void open_edges(struct drafting *drafting)
{
    struct view *view = drafting->walk.view;
    struct series_reader *readers[] = {&drafting->edges.positions, &drafting->edges.sources, &drafting->edges.counts};
    drafting->edges.left = drafting->rewrite->is_whole ? 0 : (uint64_t)view_stream_value(view, STREAM_EDGES);
    for (size_t c = 0; c < COUNT_OF(readers) && drafting->edges.left > 0; c++) {
        struct series series = view_series(view, streams_entity(drafting->rewrite), edge_field(c));
        series_read(drafting->arena, &series, readers[c]);
    }
    find_next_barrier(drafting);
}

static void share_edges(struct drafting *drafting, struct member *own)
{
    static const int64_t NONE = 0, BARRIER = EDGE_BARRIER;
    struct barrier_edges *edges = &drafting->edges;
    own[STREAM_EDGES] =
        member_of_constant(arena_copy(&drafting->rewrite->lasting, &edges->kept_count, sizeof(int64_t)));
    own[edge_field(0)] = member_of_column(drafting, &edges->kept_positions);
    own[edge_field(1)] = member_of_constant(edges->kept_count > 0 ? &BARRIER : &NONE);
    own[edge_field(2)] = member_of_column(drafting, &edges->kept_counts);
    own[edge_field(3)] = member_of_constant(&NONE);
}

/* Equal sets are stored once, so that their address can stand for them. */
static const struct row_set *lasting_rows(struct rewrite *rewrite, struct row_set rows)
{
    struct arena *arena = &rewrite->lasting;
    uint64_t key = hash_bytes(rows.is_used, rows.count, 0);
    for (ref found; (found = (ref)table_get(arena, &rewrite->row_sets, key)) != 0; key = table_next(key)) {
        const struct row_set *known = arena_at(arena, found);
        if (known->count == rows.count && memcmp(known->is_used, rows.is_used, rows.count) == 0)
            return known;
    }
    rows.is_used = arena_copy(arena, rows.is_used, rows.count);
    const struct row_set *copy = arena_copy(arena, &rows, sizeof rows);
    table_put(arena, &rewrite->row_sets, key, arena_ref(arena, copy));
    return copy;
}

static void share_token(struct drafting *drafting, struct use token)
{
    struct rewrite *rewrite = drafting->rewrite;
    struct stream_class *class = drafting->symbols->class;
    const struct new_symbol *new = &drafting->new_symbols[token.entity];
    const struct token_part *part = drafting->symbols->parts[token.entity];
    if (new->number == 0 || part != NULL) {
        rewrite->is_dropped[token.entity] = true;
        rewrite->lacks_mpi_calls |= token.count > 0 && layer_is_mpi(facts_of_token(rewrite, token.entity)->layer);
        class->keeps_all &= token.count == 0;
        class->keeps_pace &= token.count == 0 || token_depth(rewrite->trace, token.entity) > 0;
    }
    if (new->number == 0)
        return;
    struct share *share = draft_share(rewrite, new->number - 1, class);
    share->calls = part == NULL ? token.count : part->calls;
    share->part = part;
    const struct entity *entity = original_entity(rewrite, token.entity);
    /* Only the view decodes a coded form. Other series are cut stream by stream, when the fields are made. */
    for (size_t f = 0, link; part != NULL && f < entity->field_count; f++)
        if (field_has_whole_form(&entity->fields[f]))
            *draft_own(rewrite, new->number - 1, class, f) = member_of_series(
                &rewrite->lasting,
                part_series(rewrite, part, f, view_stored_series(&rewrite->view, &entity->fields[f], &link)), 0);
    for (uint64_t left = new->columns == NULL ? 0 : text_columns(drafting, token.entity); left != 0; left &= left - 1)
        *draft_own(rewrite, new->number - 1, class, (size_t)__builtin_ctzll(left)) =
            member_of_column(drafting, &new->columns[__builtin_ctzll(left)].done);
}

static void share_symbols(struct drafting *drafting)
{
    struct rewrite *rewrite = drafting->rewrite;
    const struct class_symbols *symbols = drafting->symbols;
    for (const struct use *use = symbols->uses; use < symbols->uses + symbols->use_count; use++) {
        const struct new_symbol *new = &drafting->new_symbols[use->entity];
        if (original_entity(rewrite, use->entity)->type == ENTITY_TOKEN)
            share_token(drafting, *use);
        else if (new->length > 1 && draft_own(rewrite, new->number - 1, symbols->class, 0)->variant == NULL)
            for (size_t p = 0; p < new->length; p++)
                *draft_own(rewrite, new->number - 1, symbols->class, p) =
                    member_of_column(drafting, &new->columns[p].done);
    }
    for (size_t e = 0; e < rewrite->trace->calls.entity_count; e++)
        if (symbols->rows[e].count > 0)
            draft_share(rewrite, draft_of(rewrite, e), symbols->class)->rows = lasting_rows(rewrite, symbols->rows[e]);
}

/* Returns the stream's own series of a field that links to a name or a token, with the link renumbered. */
static struct member linking_member(struct rewrite *rewrite, size_t field)
{
    size_t link;
    struct slice series = view_stored_series(&rewrite->view, &rewrite->trace->streams->fields[field], &link);
    return member_of_series(&rewrite->lasting, series, link == 0 ? 0 : 1 + draft_of(rewrite, link - 1));
}

static void share_root(struct drafting *drafting, struct member host)
{
    struct rewrite *rewrite = drafting->rewrite;
    const struct stream_class *class = drafting->symbols->class;
    struct vector *symbols = &drafting->root_symbols;
    column_append(drafting->arena, &drafting->root_counts, (int64_t)drafting->last_root_count, symbols->count > 0);
    uint32_t root = draft_of_loop(rewrite, ENTITY_ROOT, arena_at(drafting->arena, symbols->items), symbols->count);
    *draft_own(rewrite, root, class, 0) = member_of_column(drafting, &drafting->root_counts);
    struct member stop = linking_member(rewrite, STREAM_STOP), beneath = linking_member(rewrite, STREAM_STOP_BENEATH);
    struct member *own = draft_own(rewrite, draft_of(rewrite, streams_entity(rewrite)), class, 0);
    own[STREAM_ROOT] = member_of_series(&rewrite->lasting, series_of_constant(drafting->arena, 0), 1 + root);
    own[STREAM_HOST] = host;
    own[STREAM_STOP] = stop;
    own[STREAM_STOP_BENEATH] = beneath;
    if (!rewrite->is_whole)
        share_edges(drafting, own);
}

void class_draft_calls(struct rewrite *rewrite, const struct class_symbols *symbols)
{
    struct view *view = &rewrite->view;
    struct arena *arena = &view->arena;
    struct drafting *drafting = ARENA_NEW(arena, struct drafting, 1);
    drafting->walk = (struct round_walk){view,          watched_columns,         selector_of, take_call, end_position,
                                         end_iteration, .end_rounds = end_rounds};
    drafting->rewrite = rewrite;
    drafting->symbols = symbols;
    drafting->arena = drafting->columns.arena = arena;
    drafting->new_symbols = ARENA_NEW(arena, struct new_symbol, rewrite->trace->calls.entity_count);
    drafting->watches_offsets = must_watch_offsets(rewrite, symbols);
    for (size_t i = 0; i < DESCRIPTOR_MOST_PARAMS; i++)
        drafting->texts[i].arena = arena;
    if (rewrite->renaming != NULL)
        rewrite->renaming->announce(rewrite->renaming->context, view_host(view));
    struct member host = linking_member(rewrite, STREAM_HOST);
    if (symbols->class->is_admitted) {
        const struct entity *root = original_entity(rewrite, view->root);
        for (size_t r = 0; r < root->ref_count; r++)
            map_symbol(drafting, root->refs[r]);
        open_edges(drafting);
        round_walk_run(&drafting->walk);
    }
    symbols->class->calls = drafting->kept_calls;
    symbols->class->keeps_all = symbols->class->keeps_pace = true;
    share_symbols(drafting);
    share_root(drafting, host);
}
