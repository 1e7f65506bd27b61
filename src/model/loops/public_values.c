/* Implements the values of <rondo/model.h>: turns a cell's alternatives into sums of terms, and evaluates those. */
#include "compress/name_patterns.h"
#include "format/constants.h"
#include "model/loops/public_model.h"

/* The constant and each term depend on the rank through at most one term for each axis. */
enum { MOST_PUBLIC_TERMS = (MOST_TERMS + 1) * (RONDO_AXES + 1) };

struct model_value {
    rondo_value public;
    const struct loops *loops;
    const rondo_value *place; /* of a peer outside the world */
};

struct term_list {
    struct arena *arena;
    size_t count;
    rondo_term items[MOST_PUBLIC_TERMS];
};

/* Adds scale * factor * `times`, where either may be NULL. */
static void add_term(struct term_list *list, int64_t scale, const rondo_factor *factor, const rondo_factor *times)
{
    rondo_term term = {.scale = scale};
    if (factor != NULL)
        term.factors[term.factor_count++] = *factor;
    if (times != NULL)
        term.factors[term.factor_count++] = *times;
    if (scale != 0)
        list->items[list->count++] = term;
}

static void add_rank_digit(struct term_list *list, int64_t scale, int64_t shift, int64_t divisor, int64_t modulus,
                           const rondo_factor *times)
{
    add_term(list, scale,
             &(rondo_factor){RONDO_RANK, 0, (uint64_t)shift, (uint64_t)divisor, (uint64_t)modulus, 0, NULL}, times);
}

static void add_rank_terms(struct term_list *list, const struct rank_formula *formula, const rondo_factor *times)
{
    if (formula->form == RANK_GRID) {
        for (int axis = 0; axis < RONDO_AXES; axis++)
            add_term(list, formula->numbers[axis],
                     &(rondo_factor){.variable = (rondo_variable)(RONDO_X + axis), .divisor = 1}, times);
    } else if (formula->form == RANK_LISTED) {
        const int64_t *table = arena_copy(list->arena, formula->numbers, sizeof formula->numbers);
        add_term(list, 1, &(rondo_factor){RONDO_RANK, 0, 0, 1, 0, (size_t)formula->rows, table}, times);
    } else if (formula->form == RANK_ROTATED) {
        add_rank_digit(list, formula->scale, formula->divisor, 1, formula->rows, times);
    } else if (formula->form == RANK_ITSELF) {
        add_rank_digit(list, formula->scale, 0, 1, 0, times);
    } else {
        add_rank_digit(list, formula->plane_scale, 0, formula->divisor * formula->rows, 0, times);
        add_rank_digit(list, formula->scale, 0, formula->divisor, formula->rows, times);
        add_rank_digit(list, formula->remainder_scale, 0, 1, formula->divisor, times);
    }
}

static rondo_formula formula_of(rondo_model *model, const struct alternative *alternative, rondo_form form)
{
    const struct formula *formula = &alternative->formula;
    if (formula->type == FORMULA_BOUNDED && (form == RONDO_EXACT || form == RONDO_PEER_RANK))
        return (rondo_formula){.form = RONDO_RANGE, .constant = formula->constant, .highest = formula->highest};
    if (formula->type == FORMULA_BOUNDED || formula->type == FORMULA_UNKNOWN)
        return (rondo_formula){.form = RONDO_UNKNOWN};
    struct term_list list = {.arena = &model->arena};
    for (size_t i = 0; i < formula->term_count; i++) {
        const struct term *term = &formula->terms[i];
        rondo_factor factor = {RONDO_ITERATION, term->level, 0, term->divisor, term->modulus, 0, NULL};
        if (term->level >= LOOP_LEVELS) {
            factor.variable = term->level == LEVEL_RUN ? RONDO_RUNS : RONDO_ITEM;
            factor.level = 0;
        }
        if (term->scale == 0) {
            factor.table_size = formula->table_size;
            factor.table = arena_copy(list.arena, formula->table, formula->table_size * sizeof *formula->table);
        }
        add_term(&list, term->scale == 0 ? 1 : alternative->scales[i].constant, &factor, NULL);
        add_rank_terms(&list, &alternative->scales[i], &factor);
    }
    add_rank_terms(&list, &alternative->constant, NULL);
    return (rondo_formula){.form = form,
                           .constant = alternative->constant.constant,
                           .term_count = list.count,
                           .terms = arena_copy(list.arena, list.items, list.count * sizeof *list.items)};
}

static struct model_value *known_value(rondo_model *model, const void *source)
{
    uint64_t found = table_get(&model->arena, &model->values, (uintptr_t)source);
    return found == 0 ? NULL : arena_at(&model->arena, (ref)found);
}

/* Makes a value, which known_value() then finds by its source, with room for one more formula. */
static struct model_value *new_value(rondo_model *model, const void *source, const struct cell *cell, rondo_form form)
{
    struct loops *loops = &model->loops;
    struct alternatives alternatives = {0};
    if (cell->member_count > 0)
        alternatives = cell_alternatives(loops, model->source, cell);
    rondo_formula *formulas = ARENA_NEW(&model->arena, rondo_formula, alternatives.count + 1);
    for (size_t i = 0; i < alternatives.count; i++) {
        const struct alternative *one = &alternatives.items[i];
        formulas[i] = formula_of(model, one, form);
        formulas[i].ranks = one->ranks != NULL
                                ? model_rank_set(model, one->ranks, one->rank_count)
                                : model_rank_set(model, cell_ranks(loops, model->source, cell), cell->member_count);
    }
    arena_reset(&loops->scratch);
    struct model_value *value = ARENA_NEW(&model->arena, struct model_value, 1);
    *value = (struct model_value){{alternatives.count, formulas}, loops, NULL};
    table_put(&model->arena, &model->values, (uintptr_t)source, arena_ref(&model->arena, value));
    return value;
}

static const rondo_value *value_of(rondo_model *model, const struct cell *cell)
{
    const struct model_value *known = known_value(model, cell);
    return &(known != NULL ? known : new_value(model, cell, cell, RONDO_EXACT))->public;
}

static const rondo_value *peer_value(rondo_model *model, const struct entry *entry, const struct argument *argument)
{
    static const rondo_form FORMS[PEER_CELLS] = {RONDO_PEER_DIRECTION, RONDO_PEER_RANK, RONDO_PEER_DISTANCE,
                                                 RONDO_PEER_ROTATION, RONDO_PEER_MASK};
    int form = best_peer_form(&model->loops, model->source, argument);
    int place = token_function(model->loops.trace, entry->entity)->place;
    struct model_value *value = new_value(model, argument, &argument->cells[form], FORMS[form]);
    if (argument->outside_world && place >= 0)
        value->place = value_of(model, entry->arguments[place].cells);
    return &value->public;
}

/* Returns the members of a set for which a value is always `wanted`. */
static const rondo_rank_set *ranks_where(rondo_model *model, const rondo_rank_set *set, const struct cell *cell,
                                         int64_t wanted)
{
    const int64_t *members = VECTOR_ITEMS(&model->loops.arena, &model->source->ranks, int64_t);
    int64_t *ranks = ARENA_NEW(&model->loops.scratch, int64_t, set->count);
    size_t count = 0;
    for (const struct sample *sample = cell->samples.items; sample < cell->samples.items + cell->samples.count;
         sample++)
        for (size_t i = 0; sample->rest == &FORMULA_ZERO && sample->constant == wanted && i < sample->count; i++)
            if (rondo_rank_set_has(set, members[sample->first + i]))
                ranks[count++] = members[sample->first + i];
    return model_rank_set(model, ranks, count);
}

/* The stored values are those of the offsets that do not follow, so they say nothing where only some do. */
static const rondo_value *offset_value(rondo_model *model, const struct argument *argument)
{
    const struct cell *follows = &argument->cells[OFFSET_FOLLOWS];
    rondo_value *value = &new_value(model, argument, &argument->cells[OFFSET_VALUE], RONDO_EXACT)->public;
    rondo_formula *formulas = arena_at(&model->arena, arena_ref(&model->arena, value->formulas));
    formulas[value->formula_count] = (rondo_formula){.ranks = model->group.ranks, .form = RONDO_FOLLOWS};
    size_t kept = 0;
    for (size_t i = 0; i <= value->formula_count; i++) {
        formulas[kept] = formulas[i];
        formulas[kept].ranks = ranks_where(model, formulas[i].ranks, follows, formulas[i].form == RONDO_FOLLOWS);
        kept += formulas[kept].ranks->count > 0;
    }
    value->formula_count = kept;
    return value;
}

static const struct entry *entry_of(const rondo_node *node)
{
    return ((const struct model_node *)node)->entry;
}

/* Returns NULL unless the node is a call, and the parameter has values in cells. */
static const struct param_layout *layout_of(const rondo_model *model, const rondo_node *node, size_t param)
{
    if (node->function == NULL || param >= node->function->param_count ||
        entry_of(node)->arguments[param].cells == NULL)
        return NULL;
    const struct param_layout *layout = &token_function(model->loops.trace, node->token)->layout.params[param];
    enum coding coding = layout->kind->coding;
    bool is_coded = coding == CODING_STATUS || coding == CODING_COMPLETION || coding == CODING_SEEK;
    return is_coded || layout->is_edited || layout->kind->columns == 0 ? NULL : layout;
}

const rondo_value *rondo_node_trips(rondo_model *model, const rondo_node *node)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    return value_of(model, &entry_of(node)->count);
}

static const rondo_value *param_value(rondo_model *model, const rondo_node *node, size_t param)
{
    const struct param_layout *layout = layout_of(model, node, param);
    if (layout == NULL || layout->kind->coding == CODING_PATH || layout->kind->coding == CODING_TEXT)
        return NULL;
    const struct argument *argument = &entry_of(node)->arguments[param];
    const struct model_value *known = known_value(model, argument);
    if (known != NULL)
        return &known->public;
    if (layout->kind->coding == CODING_PEER && !layout->is_array)
        return peer_value(model, entry_of(node), argument);
    if (layout->kind->coding == CODING_OFFSET && !layout->is_array)
        return offset_value(model, argument);
    return value_of(model, argument->cells);
}

const rondo_value *rondo_node_param(rondo_model *model, const rondo_node *node, size_t param)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    return param_value(model, node, param);
}

static const rondo_value *item_value(rondo_model *model, const rondo_node *node, size_t param, uint64_t item)
{
    const struct param_layout *layout = layout_of(model, node, param);
    if (layout == NULL || !layout->is_array || layout->kind->coding == CODING_TEXT || layout->kind->columns != 1)
        return NULL;
    const struct cell *all = &entry_of(node)->arguments[param].cells[ARRAY_ITEMS];
    return value_of(model,
                    item < SHORT_ARRAY && all[item + 1].member_count == all->member_count ? &all[item + 1] : all);
}

const rondo_value *rondo_node_item(rondo_model *model, const rondo_node *node, size_t param, uint64_t item)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    return item_value(model, node, param, item);
}

/* A parameter that names a file. Its cells are those of the name's columns. */
struct path {
    struct slice pattern;
    const struct cell *cells;
    size_t column_count;
};

static bool find_path(const rondo_model *model, const rondo_node *node, size_t param, struct path *path)
{
    const struct param_layout *layout = layout_of(model, node, param);
    if (layout == NULL || !param_takes_name(layout))
        return false;
    const struct entity *name = &model->loops.trace->calls.entities[token_name(&model->loops, node->token, param)];
    *path = (struct path){name->bytes, entry_of(node)->arguments[param].cells + FILE_COLUMNS, name->field_count};
    return true;
}

/* Moves past the next mark of a pattern. Returns its kind, or 0 at the end. */
static int next_mark(struct slice *pattern)
{
    const uint8_t *mark = pattern->size == 0 ? NULL : memchr(pattern->data, NAME_MARK, pattern->size);
    if (mark == NULL)
        return 0;
    *pattern = (struct slice){mark + 2, (size_t)(pattern->data + pattern->size - mark) - 2};
    return mark[1];
}

static const rondo_value *path_number(rondo_model *model, struct path path, size_t index)
{
    for (int mark; (mark = next_mark(&path.pattern)) != 0; path.cells += mark == NAME_NUMBER ? 2 : 1)
        if (mark == NAME_NUMBER && index-- == 0)
            return value_of(model, path.cells);
    return NULL;
}

const rondo_value *rondo_node_path_number(rondo_model *model, const rondo_node *node, size_t param, size_t index)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    struct path path;
    return find_path(model, node, param, &path) ? path_number(model, path, index) : NULL;
}

static char *text_room(rondo_model *model, size_t size)
{
    if (size > model->text_room) {
        model->text = ARENA_NEW(&model->arena, char, 2 * size);
        model->text_room = 2 * size;
    }
    return model->text;
}

static const char *pattern_text(rondo_model *model, struct slice pattern)
{
    char *text = text_room(model, pattern.size + 1), *end = text;
    for (size_t at = 0; at < pattern.size; at++)
        *end++ = (char)(pattern.data[at] != NAME_MARK       ? pattern.data[at]
                        : pattern.data[++at] == NAME_NUMBER ? '#'
                                                            : '?');
    *end = '\0';
    return text;
}

const char *rondo_node_pattern(rondo_model *model, const rondo_node *node, size_t param)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    struct path path;
    return find_path(model, node, param, &path) ? pattern_text(model, path.pattern) : NULL;
}

static const char *path_at(rondo_model *model, struct path path, const rondo_point *point)
{
    for (size_t column = 0; column < path.column_count; column++)
        value_of(model, &path.cells[column]);
    /* Making a value resets the scratch arena, so that comes first. */
    int64_t *values = ARENA_NEW(&model->loops.scratch, int64_t, path.column_count);
    struct slice rest = path.pattern;
    bool is_known = true;
    for (size_t column = 0; is_known && column < path.column_count; column++) {
        is_known = rondo_value_at(value_of(model, &path.cells[column]), point, &values[column]);
        if (next_mark(&rest) == NAME_NUMBER) {
            int64_t padding = cell_padding(&model->loops, &path.cells[++column]);
            values[column] = padding > 0 ? padding : 0;
            is_known &= padding != PADDING_MIXED;
        }
    }
    if (is_known)
        name_expand(path.pattern, values, text_room(model, name_room(path.pattern)));
    arena_reset(&model->loops.scratch);
    return is_known ? model->text : NULL;
}

static const char *text_at(rondo_model *model, const rondo_node *node, size_t param, const rondo_point *point)
{
    const struct param_layout *layout = layout_of(model, node, param);
    struct path path;
    int64_t code;
    if (find_path(model, node, param, &path))
        return path_at(model, path, point);
    if (layout == NULL || layout->kind->coding != CODING_TEXT ||
        !rondo_value_at(value_of(model, entry_of(node)->arguments[param].cells), point, &code) || code == 0)
        return NULL;
    return arena_at(&model->loops.arena, (ref)code);
}

const char *rondo_node_text_at(rondo_model *model, const rondo_node *node, size_t param, const rondo_point *point)
{
    if (!MODEL_TRY(model))
        return model_fail(model);
    return text_at(model, node, param, point);
}

const rondo_formula *rondo_value_formula(const rondo_value *value, int64_t rank)
{
    for (size_t i = 0; i < value->formula_count; i++)
        if (rondo_rank_set_has(value->formulas[i].ranks, rank))
            return &value->formulas[i];
    return NULL;
}

static uint64_t variable_at(const struct loops *loops, const rondo_factor *factor, const rondo_point *point)
{
    switch (factor->variable) {
    case RONDO_ITERATION:
        return point->iterations[factor->level];
    case RONDO_RUNS:
        return point->runs;
    case RONDO_ITEM:
        return point->item;
    case RONDO_RANK:
        return (uint64_t)point->rank;
    default:
        return (uint64_t)grid_coordinate(&loops->grid, point->rank, (int)(factor->variable - RONDO_X));
    }
}

/* Returns false if the point lies beyond a table. */
static bool sum_at(const struct loops *loops, const rondo_formula *formula, const rondo_point *point, int64_t *sum)
{
    *sum = formula->constant;
    for (size_t i = 0; i < formula->term_count; i++) {
        const rondo_term *term = &formula->terms[i];
        int64_t product = term->scale;
        for (const rondo_factor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
            uint64_t digit = (variable_at(loops, factor, point) + factor->shift) / factor->divisor;
            digit = factor->modulus == 0 ? digit : digit % factor->modulus;
            if (factor->table != NULL && digit >= factor->table_size)
                return false;
            product = wrapping_mul(product, factor->table != NULL ? (uint64_t)factor->table[digit] : digit);
        }
        *sum = wrapping_add(*sum, product);
    }
    return true;
}

/* Turns the sum of a formula into the peer. */
static bool resolve_peer(const struct model_value *value, rondo_form form, const rondo_point *point, int64_t *peer)
{
    int64_t place = place_of(point->rank, value->loops->trace->info.ranks);
    if (*peer > PEER_NAMED / 2) {
        *peer -= PEER_NAMED;
    } else if (form == RONDO_PEER_DIRECTION) {
        int64_t neighbour = grid_neighbour(&value->loops->grid, point->rank, (int)*peer);
        *peer = neighbour < 0 ? CODE_PROC_NULL : neighbour;
    } else if (form != RONDO_PEER_RANK) {
        if (value->place != NULL && !rondo_value_at(value->place, point, &place))
            return false;
        int64_t rank = place & UINT32_MAX, size = place >> 32;
        *peer = form == RONDO_PEER_MASK ? rank ^ *peer : wrapping_add(rank, *peer);
        if (form == RONDO_PEER_ROTATION && size > 0)
            *peer = (*peer % size + size) % size;
    }
    return true;
}

bool rondo_value_at(const rondo_value *value, const rondo_point *point, int64_t *result)
{
    const struct model_value *own = (const struct model_value *)value;
    const rondo_formula *formula = rondo_value_formula(value, point->rank);
    return formula != NULL && formula->form >= RONDO_EXACT && sum_at(own->loops, formula, point, result) &&
           (formula->form == RONDO_EXACT || resolve_peer(own, formula->form, point, result));
}
