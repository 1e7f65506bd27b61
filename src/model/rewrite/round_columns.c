#include "model/rewrite/round_columns.h"

#include "model/rewrite/field_members.h"

/* A run of equal differences or, with `back`, a repeat. */
struct round_step {
    int64_t delta;
    uint64_t length;
    size_t back;
};

struct round_start {
    struct round_column *column;
    size_t step;
    uint64_t length;
};

void round_column_put(struct round_columns *columns, const struct round_walk *walk, struct round_column *column,
                      int64_t value)
{
    struct arena *arena = columns->arena;
    int64_t delta = wrapping_sub(value, column->last);
    column->last = value;
    if (walk->level == 0) {
        column_put(arena, &column->done, value);
        return;
    }
    for (; column->level < walk->level; column->level++) {
        column->sealed = column->steps.count;
        *VECTOR_PUSH(arena, &columns->open[column->level], struct round_start) =
            (struct round_start){column, column->steps.count, column->length};
    }
    struct round_step *end = VECTOR_ITEMS(arena, &column->steps, struct round_step) + column->steps.count;
    if (column->steps.count > column->sealed && end[-1].delta == delta)
        end[-1].length++;
    else
        *VECTOR_PUSH(arena, &column->steps, struct round_step) = (struct round_step){delta, 1, 0};
    column->length++;
}

static void append_steps(struct arena *arena, struct round_column *column)
{
    const struct round_step *steps = VECTOR_ITEMS(arena, &column->steps, struct round_step);
    if (column->steps.count == 1 && steps->delta == 0) {
        column_append(arena, &column->done, column->last, column->length);
    } else {
        struct buffer series = {.arena = arena};
        write_signed(&series, column->done.last);
        write_unsigned(&series, column->steps.count);
        for (const struct round_step *step = steps; step < steps + column->steps.count; step++)
            series_write_op(&series, &(struct series_op){step->back > 0 ? SERIES_REPEAT : SERIES_RUN,
                                                         .back = step->back, step->delta, .length = step->length});
        column_append_range(arena, &column->done, buffer_slice(&series), 1, 1 + column->length, NULL, 0);
    }
    column->steps.count = column->length = 0;
}

void round_columns_repeat(struct round_columns *columns, const struct round_walk *walk, uint64_t rounds)
{
    struct arena *arena = columns->arena;
    struct vector *open = &columns->open[walk->level];
    while (open->count > 0) {
        struct round_start start = VECTOR_ITEMS(arena, open, struct round_start)[--open->count];
        struct round_column *column = start.column;
        size_t back = column->steps.count - start.step;
        uint64_t added;
        if (__builtin_mul_overflow(column->length - start.length, rounds - 1, &added) ||
            added >= INT64_MAX - column->length)
            arena_fail_damaged(arena);
        if (back == 1)
            VECTOR_ITEMS(arena, &column->steps, struct round_step)[start.step].length += added;
        else
            *VECTOR_PUSH(arena, &column->steps, struct round_step) = (struct round_step){0, added, back};
        column->length += added;
        column->sealed = column->steps.count;
        column->level = walk->level;
        if (walk->level == 0)
            append_steps(arena, column);
    }
}
