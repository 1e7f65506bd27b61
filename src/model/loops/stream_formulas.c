#include "model/loops/stream_formulas.h"

const struct formula FORMULA_ZERO = {0};

static const struct formula *stored_once(struct loops *loops, const struct formula *formula)
{
    if (formula_is_constant(formula))
        return &FORMULA_ZERO;
    uint64_t key = hash_bytes(formula, sizeof *formula, 0), found;
    for (; (found = table_get(loops->cells, &loops->formulas, key)) != 0; key = table_next(key))
        if (memcmp(arena_at(loops->cells, (ref)found), formula, sizeof *formula) == 0)
            return arena_at(loops->cells, (ref)found);
    const struct formula *copy = arena_copy(loops->cells, formula, sizeof *formula);
    table_put(loops->cells, &loops->formulas, key, arena_ref(loops->cells, copy));
    return copy;
}

void gather_add(const struct gather *gather, struct cell *cell, struct formula formula)
{
    struct sample sample = {gather->member, 1, formula.constant, NULL};
    uint32_t count = cell->samples.count;
    formula.constant = 0;
    sample.rest = stored_once(gather->loops, &formula);
    cell->member_count++;
    if (count > 0) {
        struct sample *last = &cell->samples.items[count - 1];
        if (last->rest == sample.rest && last->constant == sample.constant &&
            last->first + last->count == sample.first) {
            last->count++;
            return;
        }
    }
    if (count == 0 || (count & (count - 1)) == 0) {
        struct sample *items = ARENA_NEW(gather->loops->cells, struct sample, larger(1, 2 * (size_t)count));
        if (count > 0)
            memcpy(items, cell->samples.items, count * sizeof *items);
        cell->samples.items = items;
    }
    cell->samples.items[cell->samples.count++] = sample;
}

struct formula formula_as_codes(struct formula formula, const struct space *space)
{
    if (!formula_is_constant(&formula) && !formula_tabulate(&formula, space))
        return NO_FORMULA;
    formula.type = FORMULA_CODES;
    return formula;
}

struct formula formula_fit_coding(const struct series *series, const struct space *space, enum coding coding)
{
    struct formula formula = formula_fit(series, space);
    if (coding == CODING_FLAGS || coding == CODING_OCTAL)
        return formula_as_codes(formula, space);
    if (coding != CODING_NAMED && coding != CODING_HANDLE && coding != CODING_OPEN_FILE && coding != CODING_COMPLETION)
        return formula;
    struct formula bounds = formula.term_count == 0 ? formula : formula_bounds(series, space->first, space->last);
    return bounds.type != FORMULA_UNKNOWN && bounds.constant >= 0 ? formula : formula_as_codes(formula, space);
}

static void gather_offset(const struct gather *gather, struct cell *cells, size_t first_column)
{
    const struct series *flags = gather_column(gather, first_column);
    struct space space = gather->line->space;
    struct formula follows = formula_fit(flags, &space);
    gather_add(gather, &cells[OFFSET_FOLLOWS], follows);
    if (formula_is_constant(&follows) && follows.constant != 0)
        return;
    uint64_t before = (uint64_t)series_sum(flags, space.first), through = (uint64_t)series_sum(flags, space.last + 1);
    if (before != through && !(formula_is_constant(&follows) && space.axis_count == 0 && !space.is_range_only))
        space = range_space(space.first, space.last + 1 - (through - before));
    space.first -= before;
    space.last -= before;
    gather_add(gather, &cells[OFFSET_VALUE], formula_fit(gather_column(gather, first_column + 1), &space));
}

static size_t cell_count(const struct gather *gather, const struct param_layout *param, size_t name)
{
    if (param_takes_name(param))
        return FILE_COLUMNS + gather->loops->trace->calls.entities[name].field_count;
    if (param->is_array && param->kind->coding != CODING_TEXT)
        return ARRAY_ITEMS + (SHORT_ARRAY + 1) * param->kind->columns;
    return param->kind->coding == CODING_PEER ? PEER_CELLS : param->kind->columns;
}

static void gather_argument(const struct gather *gather, size_t index)
{
    const struct param_layout *param = &gather->layout->params[index];
    struct argument *argument = &gather->line->entry->arguments[index];
    size_t name = param_takes_name(param) ? token_name(gather->loops, gather->line->entity, index) : 0;
    enum coding coding = param->kind->coding;
    if (argument->cells == NULL)
        argument->cells = ARENA_NEW(gather->loops->cells, struct cell, cell_count(gather, param, name));
    if (param->is_edited)
        return;
    if (param_takes_name(param))
        gather_name(gather, argument->cells, param, name);
    else if (coding == CODING_TEXT)
        gather_add(gather, argument->cells, gather_text(gather, param));
    else if (param->is_array)
        gather_array(gather, argument->cells, param);
    else if (coding == CODING_PEER)
        gather_peer(gather, argument, index);
    else if (coding == CODING_OFFSET)
        gather_offset(gather, argument->cells, param->column);
    else
        for (size_t i = 0; i < param->kind->columns; i++)
            gather_add(gather, &argument->cells[i],
                       formula_fit_coding(gather_column(gather, param->column + i), &gather->line->space,
                                          i == 0 ? coding : CODING_NUMBER));
}

static bool gather_call(struct gather *gather)
{
    const rondo_loop_filter *filter = &gather->loops->filter;
    const struct function *function = token_function(gather->loops->trace, gather->line->entity);
    gather->layout = &function->layout;
    if ((filter->function != NULL && !filter->function(&function->public, filter->context)) ||
        (filter->file != NULL && !gather_admits_file(gather)))
        return false;
    if (gather->line->entry->arguments == NULL)
        gather->line->entry->arguments = ARENA_NEW(gather->loops->cells, struct argument, gather->layout->param_count);
    for (size_t i = 0; i < gather->layout->param_count; i++)
        if (param_has_cells(function, i))
            gather_argument(gather, i);
    return true;
}

/* Returns whether any of the lines is shown. */
static bool gather_lines(struct gather gather, struct line *first, struct line *end)
{
    bool any = false;
    for (gather.line = first; gather.line < end; gather.line = gather.line->end) {
        struct line *line = gather.line;
        if (line->trips == NULL || !(line->is_call ? gather_call(&gather) : gather_lines(gather, line + 1, line->end)))
            continue;
        gather_add(&gather, &line->entry->count, *line->trips);
        any = true;
    }
    return any;
}

bool loops_gather(struct loops *loops, struct tree *tree, size_t member)
{
    struct box box = rank_box_of(&loops->boxes, loops->view.rank);
    struct gather gather = {.loops = loops,
                            .member = (uint32_t)member,
                            .rank = loops->view.rank,
                            .has_like_ranks = box.lowest < box.highest};
    bool is_shown = gather_lines(gather, tree->lines, tree->lines + tree->line_count);
    if (is_shown && loops->visit_tree != NULL)
        loops->visit_tree(loops, tree, member);
    return is_shown;
}
