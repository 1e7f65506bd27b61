/* Fits formulas to the numbers in a line's file names. A name is a pattern, with a row of values for each path. */
#include "compress/name_patterns.h"
#include "model/loops/stream_formulas.h"

enum { PADDING_BUDGET = 256, FILTERED_ROWS = 1 << 16 };

/* Returns the rows of its name that a line reads. The space has axes if the rows advance by a stride in each loop. */
static struct space row_space(const struct gather *gather, const struct param_layout *param, struct axis *axes)
{
    const struct space *calls = &gather->line->space;
    const struct series *series = gather_column(gather, param->column + param->kind->columns - 1);
    struct formula rows = formula_fit_strides(series, calls);
    struct space space = {(uint64_t)rows.constant, (uint64_t)rows.constant, rows.type != FORMULA_EXACT, 0, axes, false};
    for (size_t i = 0; i < rows.term_count; i++) {
        const struct term *term = &rows.terms[i];
        const struct axis *axis = space_axis(calls, term->level);
        uint64_t count = axis != NULL ? axis->count : calls->last - calls->first + 1;
        space.is_range_only |= term->divisor != 1 || term->modulus != 0 || term->scale <= 0;
        axes[space.axis_count++] = (struct axis){term->level, count, (uint64_t)term->scale};
        space.last += (count - 1) * (uint64_t)term->scale;
    }
    if (!space.is_range_only)
        return space;
    rows = formula_bounds(series, calls->first, calls->last);
    return rows.type == FORMULA_BOUNDED ? range_space((uint64_t)rows.constant, (uint64_t)rows.highest + 1)
                                        : range_space(1, 1);
}

/* A padding is the range of field widths that print every number correctly: w means exactly w, and -w up to w. Returns
 * the range that satisfies both. */
static int64_t combine_paddings(int64_t a, int64_t b)
{
    if (a < 0 && b < 0)
        return a > b ? a : b;
    if (a > 0 && b > 0)
        return a == b ? a : PADDING_MIXED;
    return a + b <= 0 ? (a > 0 ? a : b) : PADDING_MIXED;
}

static int64_t find_padding(const struct series *numbers, const struct series *widths, uint64_t first, uint64_t last,
                            int *budget)
{
    struct formula width = formula_bounds(widths, first, last);
    if (width.type == FORMULA_UNKNOWN || width.constant < 0 || --*budget < 0)
        return PADDING_MIXED;
    if (width.type == FORMULA_BOUNDED) {
        uint64_t middle = first + (last - first) / 2;
        int64_t early = find_padding(numbers, widths, first, middle, budget);
        return combine_paddings(early, find_padding(numbers, widths, middle + 1, last, budget));
    }
    if (width.constant > 0)
        return width.constant;
    int64_t digits = 1;
    for (int64_t least = formula_bounds(numbers, first, last).constant; least >= 10; least /= 10)
        digits++;
    return -digits;
}

void gather_name(const struct gather *gather, struct cell *cells, const struct param_layout *param, size_t name)
{
    struct axis axes[MOST_AXES];
    struct space rows = row_space(gather, param, axes);
    struct slice pattern = gather->loops->trace->calls.entities[name].bytes;
    if (param->kind->coding == CODING_OPEN_FILE)
        gather_add(gather, &cells[FILE_SLOT],
                   formula_fit_coding(gather_column(gather, param->column), &gather->line->space, CODING_OPEN_FILE));
    for (size_t at = 0, field = 0; at + 1 < pattern.size; at++) {
        if (pattern.data[at] != NAME_MARK)
            continue;
        const struct series *values = loops_series(gather->loops, name, field);
        bool is_number = pattern.data[++at] == NAME_NUMBER;
        struct formula formula = formula_fit(values, &rows);
        gather_add(gather, &cells[FILE_COLUMNS + field++], is_number ? formula : formula_as_codes(formula, &rows));
        if (is_number) {
            int budget = PADDING_BUDGET;
            int64_t padding =
                find_padding(values, loops_series(gather->loops, name, field), rows.first, rows.last, &budget);
            gather_add(gather, &cells[FILE_COLUMNS + field++], (struct formula){.constant = padding});
        }
    }
}

int64_t cell_padding(const struct loops *loops, const struct cell *cell)
{
    int64_t padding = -NAME_LONGEST;
    for (size_t i = 0; i < cell->samples.count; i++)
        padding = combine_paddings(padding, cell_samples(loops, cell)[i].constant);
    return padding;
}

static struct name_rows *names_of(struct loops *loops, size_t name)
{
    struct arena *arena = &loops->view.arena;
    uint64_t key = (uint64_t)name << 32 | UINT32_MAX;
    if (table_get(arena, &loops->parsed, key) == 0)
        table_put(arena, &loops->parsed, key, arena_ref(arena, view_names(&loops->view, name)));
    return arena_at(arena, (ref)table_get(arena, &loops->parsed, key));
}

/* A line with too many names to try is shown. */
bool gather_admits_file(const struct gather *gather)
{
    const rondo_loop_filter *filter = &gather->loops->filter;
    size_t index = 0;
    while (index < gather->layout->param_count && !param_takes_name(&gather->layout->params[index]))
        index++;
    if (index == gather->layout->param_count)
        return filter->file(NULL, filter->context);
    struct axis axes[MOST_AXES];
    struct space rows = row_space(gather, &gather->layout->params[index], axes);
    struct name_rows *names = names_of(gather->loops, token_name(gather->loops, gather->line->entity, index));
    uint64_t stride = rows.axis_count == 1 ? axes[0].stride : 1;
    for (uint64_t row = rows.first, tried = 0; row <= rows.last; row += stride)
        if (tried++ == FILTERED_ROWS || filter->file(name_of_row(names, (int64_t)row), filter->context))
            return true;
    return rows.first > rows.last;
}
