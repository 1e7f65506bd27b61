#include "compress/series.h"

#include <endian.h>

struct series_op series_read_op(struct input *input)
{
    uint64_t head = read_unsigned(input), argument = head >> 2;
    struct series_op op = {.kind = (enum series_kind)(head & 3), .length = 1};
    if (op.kind == SERIES_BLOCK) {
        uint64_t layout = read_below(input, 2 * 64 + 2);
        op.plain = layout & 1;
        op.width = (uint8_t)(layout >> 1);
        op.delta = read_signed(input);
        op.scale = read_unsigned(input);
        op.length = argument;
        if (argument == 0 || argument > SERIES_BLOCK_LIMIT)
            input_damaged(input);
        op.bits = read_bytes(input, (argument * op.width + 7) / 8);
        return op;
    }
    if ((op.kind == SERIES_REPEAT) != (argument != 0))
        input_damaged(input);
    op.back = argument;
    if (op.kind != SERIES_REPEAT)
        op.delta = read_signed(input);
    if (op.kind != SERIES_STEP)
        op.length = read_below(input, INT64_MAX);
    if (op.length == SERIES_ENDLESS)
        op.length = UINT64_MAX;
    return op;
}

void series_write_op(struct buffer *out, const struct series_op *op)
{
    write_unsigned(out, (op->kind == SERIES_BLOCK ? op->length : op->back) << 2 | op->kind);
    if (op->kind == SERIES_BLOCK)
        write_unsigned(out, (unsigned)op->width << 1 | op->plain);
    if (op->kind != SERIES_REPEAT)
        write_signed(out, op->delta);
    if (op->kind == SERIES_BLOCK) {
        write_unsigned(out, op->scale);
        write_bytes(out, op->bits.data, op->bits.size);
    } else if (op->kind != SERIES_STEP) {
        write_unsigned(out, op->length == UINT64_MAX ? SERIES_ENDLESS : op->length);
    }
}

struct slice series_skip(struct input *input)
{
    const uint8_t *start = input->at;
    read_signed(input);
    for (size_t count = read_count(input); count > 0; count--)
        series_read_op(input);
    return (struct slice){start, (size_t)(input->at - start)};
}

ALWAYS_INLINE int64_t block_number(const struct series_op *op, uint64_t index)
{
    /* Coded forms decode to blocks of this width. */
    if (op->width == 8)
        return wrapping_add(op->delta, (int64_t)(op->bits.data[index] * op->scale));
    uint64_t bit = index * op->width, code = 0;
    const uint8_t *bytes = op->bits.data + bit / 8;
    if (LIKELY(op->width <= 56 && bit / 8 + sizeof code <= op->bits.size)) {
        memcpy(&code, bytes, sizeof code);
        code = le64toh(code) >> bit % 8;
    } else {
        for (unsigned got = 0, skip = bit % 8; got < op->width; got += 8 - skip, skip = 0)
            code |= (uint64_t)(*bytes++ >> skip) << got;
    }
    if (op->width < 64)
        code &= ((uint64_t)1 << op->width) - 1;
    return wrapping_add(op->delta, (int64_t)(code * op->scale));
}

int64_t series_block_number(const struct series_op *op, uint64_t index)
{
    return block_number(op, index);
}

void series_unpack_block(const struct series_op *op, int64_t before, int64_t *values)
{
    const struct series_op block = *op;
    for (uint64_t i = 0; i < block.length; i++) {
        values[i] = wrapping_add(before, block_number(&block, i));
        before = block.plain ? before : values[i];
    }
}

/* 1 + 2 + ... + n, modulo 2^64. */
static uint64_t triangle(uint64_t n)
{
    return n % 2 == 0 ? n / 2 * (n + 1) : (n / 2 + 1) * n;
}

/* The last of some leading values, and their sum. */
struct prefix {
    uint64_t last, sum;
};

static const struct series_op *op_holding(const struct series_op *ops, size_t count, uint64_t index)
{
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (ops[middle].start <= index)
            low = middle;
        else
            high = middle;
    }
    return &ops[low];
}

/* Returns the prefix that ends after the first `taken` values of `op`. A repeat's values are those of its body, shifted
 * by the body's drift once for each round, so each level of nesting adds a closed form and leaves part of one round. */
static struct prefix prefix_into(const struct series_op *op, uint64_t taken)
{
    struct prefix total = {0, 0};
    while (op->kind == SERIES_REPEAT) {
        const struct series_op *body = op - op->back;
        uint64_t period = op->start - body->start, rounds = taken / period, rest = taken % period;
        uint64_t drift = (uint64_t)wrapping_sub(op->before, body->before);
        uint64_t body_sum = (uint64_t)wrapping_sub(op->sum_before, body->sum_before);
        total.last += (rounds + 1) * drift;
        total.sum += (rounds + 1) * (body_sum + rest * drift) + drift * period * triangle(rounds);
        op = op_holding(body, op->back, body->start + rest);
        taken = body->start + rest - op->start;
    }
    uint64_t value = (uint64_t)op->before;
    total.sum += (uint64_t)op->sum_before;
    if (op->kind == SERIES_BLOCK && op->plain && op->width == 8 && taken > 0) {
        uint64_t codes = 0;
        for (uint64_t i = 0; i < taken; i++)
            codes += op->bits.data[i];
        total.sum += taken * (value + (uint64_t)op->delta) + codes * op->scale;
        value += (uint64_t)block_number(op, taken - 1);
    } else if (op->kind == SERIES_BLOCK) {
        for (uint64_t i = 0; i < taken; i++) {
            value = (op->plain ? (uint64_t)op->before : value) + (uint64_t)block_number(op, i);
            total.sum += value;
        }
    } else {
        total.sum += value * taken + (uint64_t)op->delta * triangle(taken);
        value += (uint64_t)op->delta * taken;
    }
    total.last += value;
    return total;
}

struct nest {
    size_t start, depth;
};

/* A repeat must play whole earlier nodes. Returns the new height of the stack of nodes. */
static size_t nest(struct input *input, struct nest *nodes, size_t height, size_t index, size_t back)
{
    struct nest node = {index, 0};
    if (back > index)
        input_damaged(input);
    while (node.start > index - back) {
        height--;
        node = (struct nest){nodes[height].start, larger(node.depth, nodes[height].depth + 1)};
    }
    if (node.start != index - back || node.depth > SERIES_DEPTH_LIMIT)
        input_damaged(input);
    nodes[height] = node;
    return height + 1;
}

struct split_series series_split(struct arena *arena, struct slice bytes)
{
    struct input input = input_of(arena, bytes);
    int64_t first = read_signed(&input);
    return (struct split_series){first, {input.at, (size_t)(input.end - input.at)}};
}

struct series series_parse(struct arena *arena, struct slice bytes)
{
    return series_parse_split(arena, series_split(arena, bytes));
}

struct series series_parse_split(struct arena *arena, struct split_series split)
{
    struct input input = input_of(arena, split.operations);
    struct series series = {.first = split.first};
    size_t stored = read_count(&input), height = 0;
    series.ops = ARENA_NEW(arena, struct series_op, stored + 1);
    struct nest *nodes = ARENA_NEW(arena, struct nest, stored);
    struct prefix prefix = {(uint64_t)series.first, (uint64_t)series.first};
    for (uint64_t start = 1;;) {
        struct series_op *op = &series.ops[series.count];
        *op = (struct series_op){.kind = SERIES_RUN, .length = UINT64_MAX};
        if (series.count < stored) {
            *op = series_read_op(&input);
            height = nest(&input, nodes, height, series.count, op->back);
            series.depth = larger(series.depth, nodes[height - 1].depth);
        }
        series.count++;
        op->start = start;
        op->before = (int64_t)prefix.last;
        op->sum_before = (int64_t)prefix.sum;
        if (op->length == UINT64_MAX)
            break;
        prefix = prefix_into(op, op->length);
        start += op->length;
        if (start > INT64_MAX)
            input_damaged(&input);
    }
    if (series.count < stored)
        input_damaged(&input);
    return series;
}

struct slice series_of_constant(struct arena *arena, int64_t value)
{
    uint8_t bytes[VARINT_MAX + 1], *end = store_varint(store_varint(bytes, zigzag(value)), 0);
    return (struct slice){arena_copy(arena, bytes, (size_t)(end - bytes)), (size_t)(end - bytes)};
}

const struct series_op *series_op_at(const struct series *series, uint64_t index)
{
    return op_holding(series->ops, series->count, index);
}

static struct prefix prefix_of(const struct series *series, uint64_t count)
{
    const struct series_op *op = series_op_at(series, count);
    return prefix_into(op, count - op->start);
}

int64_t series_at(const struct series *series, uint64_t index)
{
    return (int64_t)prefix_of(series, index + 1).last;
}

int64_t series_sum(const struct series *series, uint64_t count)
{
    return count == 0 ? 0 : (int64_t)prefix_of(series, count).sum;
}

void series_tail(const struct series *series, uint64_t *start, uint64_t *period)
{
    const struct series_op *last = &series->ops[series->count - 1];
    *start = (last - last->back)->start;
    *period = last->back == 0 ? 1 : last->start - *start;
}

bool series_has_period(const struct series *series, uint64_t period, uint64_t count)
{
    enum { MOST_CHECKED = 512 };
    uint64_t start, own_period;
    series_tail(series, &start, &own_period);
    /* Values that agree for one whole period of the series's end agree for ever. */
    uint64_t checked = smaller(count - period, start + own_period);
    for (uint64_t i = 0; i < checked; i++)
        if (checked > MOST_CHECKED || period > INT64_MAX || series_at(series, i) != series_at(series, i + period))
            return false;
    return true;
}

void series_read(struct arena *arena, const struct series *series, struct series_reader *reader)
{
    *reader = (struct series_reader){.delta = series->first, .left = 1, .index = 1, .ops = series->ops};
    reader->frames = ARENA_NEW(arena, struct series_frame, series->depth + 1);
    reader->frames[0] = (struct series_frame){SIZE_MAX, UINT64_MAX};
}

struct series_reader series_reader_of(struct arena *arena, struct slice bytes)
{
    struct series series = series_parse(arena, bytes);
    struct series_reader reader;
    series_read(arena, &series, &reader);
    return reader;
}

ALWAYS_INLINE void take_from_block(struct series_reader *reader, const struct series_op *op)
{
    int64_t number = block_number(op, reader->in_block++);
    reader->delta = wrapping_sub(number, reader->number);
    reader->number = op->plain ? number : 0;
    reader->left = 1;
}

/* This is apart from series_refill(), so that a value of a block saves no registers. */
__attribute__((noinline)) static void begin_operation(struct series_reader *reader)
{
    struct series_frame *top = &reader->frames[reader->depth];
    for (; top->end == reader->index && top > reader->frames; top--) {
        reader->op = top->op + 1;
        reader->in_block = 0;
    }
    const struct series_op *op;
    for (; (op = &reader->ops[reader->op])->back != 0; reader->op -= op->back) {
        if (top->op != reader->op) {
            top[1] = (struct series_frame){reader->op, reader->index + smaller(op->length, top->end - reader->index)};
            top++;
        }
    }
    reader->depth = (size_t)(top - reader->frames);
    if (op->kind == SERIES_BLOCK) {
        reader->number = reader->in_block == 0 ? 0 : reader->number;
        take_from_block(reader, op);
        if (reader->in_block == op->length) {
            reader->in_block = 0;
            reader->op++;
        } else {
            reader->block_left = smaller(op->length - reader->in_block, top->end - reader->index) - 1;
        }
    } else {
        reader->delta = op->delta;
        reader->left = larger(1, smaller(op->length, top->end - reader->index));
        reader->op += op->length != UINT64_MAX;
    }
    reader->index += reader->left;
}

void series_refill(struct series_reader *reader)
{
    if (reader->block_left == 0) {
        begin_operation(reader);
        return;
    }
    reader->block_left--;
    reader->index++;
    take_from_block(reader, &reader->ops[reader->op]);
}

const struct series_op *series_op_inside(const struct series_op *repeat, uint64_t *index)
{
    const struct series_op *body = repeat - repeat->back;
    *index = body->start + (*index - repeat->start) % (repeat->start - body->start);
    return series_op_at(&(struct series){.count = repeat->back, .ops = (struct series_op *)body}, *index);
}

void series_seek(const struct series *series, struct series_reader *reader, uint64_t position)
{
    *reader = (struct series_reader){
        .value = series_at(series, position - 1), .index = position, .ops = series->ops, .frames = reader->frames};
    uint64_t index = position, room = UINT64_MAX - position;
    const struct series_op *op = series_op_at(series, index);
    for (; op->back != 0; op = series_op_inside(op, &index)) {
        room = smaller(room, op->length - (index - op->start));
        reader->frames[++reader->depth] = (struct series_frame){(size_t)(op - series->ops), position + room};
    }
    reader->op = (size_t)(op - series->ops);
    uint64_t into = index - op->start;
    if (op->kind == SERIES_BLOCK) {
        reader->in_block = into;
        reader->number = op->plain && into > 0 ? block_number(op, into - 1) : 0;
        return;
    }
    reader->delta = op->delta;
    reader->left = smaller(op->length - into, room);
    reader->index += reader->left;
    reader->op += op->length != UINT64_MAX;
}

uint64_t series_rounds_ahead(const struct series_reader *before, uint64_t end_before,
                             const struct series_reader *reader)
{
    if (reader->index == before->index && reader->left == before->left)
        return UINT64_MAX;
    if (reader->index == before->index)
        return reader->delta == 0 ? reader->left / (before->left - reader->left) : 0;
    bool is_where_it_was = reader->op == before->op && reader->depth == before->depth && reader->left == before->left &&
                           reader->value == before->value && reader->delta == before->delta &&
                           (reader->in_block | before->in_block) == 0 && series_repeat_end(reader) == end_before;
    return is_where_it_was && reader->depth > 0 ? (end_before - reader->index) / (reader->index - before->index) : 0;
}

void series_skip_rounds(const struct series_reader *before, struct series_reader *reader, uint64_t rounds)
{
    reader->index += rounds * (reader->index - before->index);
    reader->left -= rounds * (before->left - reader->left);
}

uint64_t series_next_equal(struct series_reader *reader, uint64_t most)
{
    if (reader->left == 0)
        series_refill(reader);
    uint64_t count = smaller(reader->left, reader->delta == 0 ? most : 1);
    reader->left -= count;
    reader->value = wrapping_add(reader->value, reader->delta);
    return count;
}
