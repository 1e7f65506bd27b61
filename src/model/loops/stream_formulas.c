#include "model/loops/stream_formulas.h"

void gather_add(const struct gather *gather, struct cell *cell, struct formula formula)
{
    struct arena *arena = &gather->loops->arena;
    struct sample sample = {gather->member, 1, formula.constant, NULL};
    formula.constant = 0;
    cell->member_count++;
    if (cell->samples.count > 0) {
        struct sample *last = VECTOR_ITEMS(arena, &cell->samples, struct sample) + cell->samples.count - 1;
        sample.rest = memcmp(last->rest, &formula, sizeof formula) == 0 ? last->rest : NULL;
        if (sample.rest != NULL && last->constant == sample.constant && last->first + last->count == sample.first) {
            last->count++;
            return;
        }
    }
    static const struct formula NOTHING;
    if (sample.rest == NULL)
        sample.rest = formula_is_constant(&formula) ? &NOTHING : arena_copy(arena, &formula, sizeof formula);
    *VECTOR_PUSH(arena, &cell->samples, struct sample) = sample;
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
    /* Any two values fit a stride, so two tags read better as a table. */
    struct formula table = formula;
    if (coding == CODING_NAMED && formula_tabulate(&table, space) && table.table_size == 2)
        formula = table;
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
    if (param_has_name(param))
        return FILE_COLUMNS + gather->loops->trace->calls.entities[name].field_count;
    if (param->is_array && param->kind->coding != CODING_TEXT)
        return ARRAY_ITEMS + (SHORT_ARRAY + 1) * param->kind->columns;
    return param->kind->coding == CODING_PEER ? PEER_CELLS : param->kind->columns;
}

static void gather_argument(const struct gather *gather, size_t index)
{
    const struct param_layout *param = &gather->layout->params[index];
    struct argument *argument = &gather->line->entry->arguments[index];
    size_t name = param_has_name(param) ? token_name(gather->loops, gather->line->entity, index) : 0;
    enum coding coding = param->kind->coding;
    if (argument->cells == NULL)
        argument->cells = ARENA_NEW(&gather->loops->arena, struct cell, cell_count(gather, param, name));
    if (param->is_edited)
        return;
    if (param_has_name(param))
        gather_name(gather, argument->cells, param, name);
    else if (coding == CODING_TEXT)
        gather_add(gather, argument->cells, gather_text(gather, param));
    else if (param->is_array)
        gather_array(gather, argument->cells, param);
    else if (coding == CODING_PEER)
        gather_peer(gather, argument, gather_column(gather, param->column));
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
        gather->line->entry->arguments = ARENA_NEW(&gather->loops->arena, struct argument, gather->layout->param_count);
    for (int i = 0; i < (int)gather->layout->param_count; i++)
        if (!function->params[i].is_derived || i == failure_param(function) || i == function->shortfall ||
            i == function->offset)
            gather_argument(gather, (size_t)i);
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

void loops_gather(struct loops *loops, struct tree *tree)
{
    struct rank_group *group = tree->group;
    struct gather gather = {.loops = loops, .member = group->ranks.count, .rank = loops->view.rank};
    if (gather_lines(gather, tree->lines, tree->lines + tree->line_count))
        *VECTOR_PUSH(&loops->arena, &group->ranks, int64_t) = gather.rank;
}
