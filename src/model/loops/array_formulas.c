/* Fits formulas to the items of array arguments, and to strings. */
#include "model/loops/stream_formulas.h"

enum { RUNS_BUDGET = 4096, LONGEST_TEXT = 4096 };

/* Counts the items in the first `calls` arrays, or returns false if that takes too long. An unused array has the length
 * -1 and no items. */
static bool count_items(const struct gather *gather, const struct series *lengths, uint64_t calls, uint64_t *items)
{
    struct formula bounds = formula_bounds(lengths, 0, calls - 1);
    *items = (uint64_t)series_sum(lengths, calls);
    if (calls == 0 || (bounds.type != FORMULA_UNKNOWN && bounds.constant >= 0))
        return true;
    struct series_reader reader;
    series_read(&gather->loops->work, lengths, &reader);
    for (int budget = RUNS_BUDGET; calls > 0 && budget > 0; budget--) {
        uint64_t equal = series_next_equal(&reader, calls);
        *items += reader.value < 0 ? equal : 0;
        calls -= equal;
    }
    return calls == 0;
}

/* Returns the indexes of the first item of each array. `axes` keeps room for one more axis, over the items. */
static struct space item_space(const struct gather *gather, const struct series *lengths, struct axis *axes)
{
    const struct space *calls = &gather->line->space;
    struct formula length = formula_bounds(lengths, calls->first, calls->last);
    uint64_t first, end;
    if (!count_items(gather, lengths, calls->first, &first) || !count_items(gather, lengths, calls->last + 1, &end))
        return range_space(1, 1);
    if (calls->is_range_only || !formula_is_constant(&length))
        return range_space(first, end);
    for (size_t i = 0; i < calls->axis_count; i++)
        axes[i] = (struct axis){calls->axes[i].level, calls->axes[i].count,
                                calls->axes[i].stride * (uint64_t)length.constant};
    return (struct space){first, end - (uint64_t)length.constant, false, calls->axis_count, axes, false};
}

static struct formula fit_item(const struct gather *gather, const struct param_layout *param, size_t member,
                               struct space space, uint64_t item)
{
    space.first += item;
    space.last += item;
    /* Only the request of a completion is a handle. */
    return formula_fit_coding(gather_column(gather, param->column + 1 + member), &space,
                              member == 0 ? param->kind->coding : CODING_NUMBER);
}

void gather_array(const struct gather *gather, struct cell *cells, const struct param_layout *param)
{
    struct formula length = formula_fit(gather_column(gather, param->column), &gather->line->space);
    gather_add(gather, &cells[ARRAY_LENGTH], length);
    if (formula_is_constant(&length) && length.constant <= 0)
        return;
    struct axis axes[MOST_AXES];
    struct space firsts = item_space(gather, gather_column(gather, param->column), axes), all = firsts;
    uint64_t count = firsts.is_range_only ? 0 : (uint64_t)length.constant;
    if (count > 1) {
        axes[all.axis_count++] = (struct axis){LEVEL_ITEM, count, 1};
        all.last += count - 1;
    }
    size_t width = param->kind->columns;
    for (size_t member = 0; member < width; member++) {
        gather_add(gather, &cells[ARRAY_ITEMS + member], fit_item(gather, param, member, all, 0));
        for (size_t item = 0; item < count && count <= SHORT_ARRAY; item++)
            gather_add(gather, &cells[ARRAY_ITEMS + (item + 1) * width + member],
                       fit_item(gather, param, member, firsts, item));
    }
}

/* Returns a code for a call's string: its ref in the arena, 0 for no string, or -1 if it cannot be read cheaply. */
static int64_t string_code(const struct gather *gather, size_t first_column, uint64_t call)
{
    struct loops *loops = gather->loops;
    int64_t length = series_at(gather_column(gather, first_column), call);
    uint64_t first;
    if (length < 0 || length > LONGEST_TEXT || !count_items(gather, gather_column(gather, first_column), call, &first))
        return length < 0 ? 0 : -1;
    char text[LONGEST_TEXT + 1];
    for (int64_t i = 0; i < length; i++)
        text[i] = (char)series_at(gather_column(gather, first_column + 1), first + (uint64_t)i);
    text[length] = '\0';
    uint64_t key = hash_bytes(text, (size_t)length, 0), found;
    for (; (found = table_get(&loops->arena, &loops->strings, key)) != 0; key = table_next(key))
        if (strcmp(arena_at(&loops->arena, (ref)found), text) == 0)
            return (int64_t)found;
    found = arena_ref(&loops->arena, arena_string(&loops->arena, text, (size_t)length));
    table_put(&loops->arena, &loops->strings, key, found);
    return (int64_t)found;
}

static bool text_is_constant(const struct gather *gather, const struct param_layout *param)
{
    struct formula length = formula_fit(gather_column(gather, param->column), &gather->line->space);
    if (!formula_is_constant(&length) || length.constant <= 0)
        return formula_is_constant(&length);
    struct axis axes[MOST_AXES];
    struct space firsts = item_space(gather, gather_column(gather, param->column), axes);
    for (int64_t i = 0; i < length.constant; i++) {
        struct formula letter = firsts.is_range_only ? NO_FORMULA : fit_item(gather, param, 0, firsts, (uint64_t)i);
        if (!formula_is_constant(&letter))
            return false;
    }
    return true;
}

struct formula gather_text(const struct gather *gather, const struct param_layout *param)
{
    const struct space *space = &gather->line->space;
    struct formula formula = {.constant = string_code(gather, param->column, space->first), .type = FORMULA_CODES};
    if (formula.constant < 0 ||
        (space->first < space->last && !text_is_constant(gather, param) &&
         (space->axis_count != 1 || space->axes[0].count > SHORT_ARRAY || space->axes[0].level == LEVEL_HIDDEN)))
        return NO_FORMULA;
    if (space->first == space->last || text_is_constant(gather, param))
        return formula;
    formula.terms[formula.term_count++] = (struct term){space->axes[0].level, 1, 0, 0};
    for (; formula.table_size < space->axes[0].count; formula.table_size++) {
        int64_t code = string_code(gather, param->column, space->first + formula.table_size * space->axes[0].stride);
        if (code < 0)
            return NO_FORMULA;
        formula.table[formula.table_size] = code - formula.constant;
    }
    return formula;
}
