#include "compress/series_walk.h"

static void walk_block(struct series_walk *walk, const struct series_op *op, struct series_range part)
{
    uint64_t base = (uint64_t)op->before + part.shift, value = base;
    for (uint64_t i = op->plain ? part.from : 0; i < part.to; i++) {
        value = (op->plain ? base : value) + (uint64_t)series_block_number(op, i);
        if (i >= part.from)
            walk->take_run(walk, (int64_t)value, 0, 1);
    }
}

static void walk_repeat(struct series_walk *walk, const struct series_op *op, struct series_range part)
{
    const struct series_op *body = op - op->back;
    uint64_t period = op->start - body->start;
    int64_t drift = wrapping_sub(op->before, body->before);
    while (part.from < part.to) {
        uint64_t into = part.from % period, length = smaller(period - into, part.to - part.from);
        struct series_range round = {body->start + into, body->start + into + length,
                                     part.shift + (part.from / period + 1) * (uint64_t)drift};
        if (length == period)
            length *= walk->take_rounds(walk, round, drift, (part.to - part.from) / period);
        else
            series_walk_range(walk, round);
        part.from += length;
    }
}

void series_walk_range(struct series_walk *walk, struct series_range range)
{
    const struct series *series = walk->series;
    if (range.from == 0 && range.to > 0)
        walk->take_run(walk, wrapping_add(series->first, (int64_t)range.shift), 0, ++range.from);
    for (const struct series_op *op = series_op_at(series, range.from); range.from < range.to; op++) {
        struct series_range part = {range.from - op->start, smaller(range.to - op->start, op->length), range.shift};
        uint64_t first = (uint64_t)op->before + range.shift + (part.from + 1) * (uint64_t)op->delta;
        if (op->kind == SERIES_REPEAT)
            walk_repeat(walk, op, part);
        else if (op->kind == SERIES_BLOCK)
            walk_block(walk, op, part);
        else
            walk->take_run(walk, (int64_t)first, op->delta, part.to - part.from);
        range.from = op->start + part.to;
    }
}

struct counting {
    struct series_walk walk;
    struct arena *arena;
    uint64_t weight, *counts;
    size_t limit;
};

static void count_run(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count)
{
    struct counting *counting = (struct counting *)walk;
    uint64_t alike = delta == 0 ? count : 1;
    for (uint64_t value = (uint64_t)first; count > 0; count -= alike, value += (uint64_t)delta) {
        if (value >= counting->limit)
            arena_fail_damaged(counting->arena);
        counting->counts[value] += counting->weight * alike;
    }
}

static uint64_t count_rounds(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds)
{
    struct counting inner = *(struct counting *)walk;
    uint64_t alike = drift == 0 ? rounds : 1;
    inner.weight *= alike;
    series_walk_range(&inner.walk, round);
    return alike;
}

void series_count_values(struct arena *arena, const struct series *series, struct series_range range, int64_t weight,
                         uint64_t *counts, size_t limit)
{
    struct counting counting = {{series, count_run, count_rounds}, arena, (uint64_t)weight, NULL, limit};
    counting.counts = counts;
    series_walk_range(&counting.walk, range);
}
