#include "compress/coding/outline.h"

#include <endian.h>

enum {
    BLOCK_VALUES = 512, /* reading a value by its index takes time in proportion to this */
    SHORTEST_RUN = 32,  /* a reader takes longer to parse a run than this many values of a block */
};

struct filler {
    struct outline_values values;
    size_t item;
    uint64_t used; /* of the item's length */
    int64_t last;  /* the latest value */
    struct buffer out;
    uint64_t operations;
    int64_t *pending; /* values that wait to fill a block */
    size_t pending_count;
};

ALWAYS_INLINE void store_codes(uint8_t *out, const int64_t *values, size_t count, int64_t least, size_t bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * bytes, &(uint64_t){htole64((uint64_t)wrapping_sub(values[i], least))}, bytes);
}

/* The codes have whole bytes, which is quicker, and this series is never stored. */
static void write_block(struct filler *filler, const int64_t *values, size_t count)
{
    int64_t least = values[0], most = values[0];
    for (size_t i = 1; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    uint64_t range = (uint64_t)wrapping_sub(most, least);
    size_t bytes = range <= UINT8_MAX ? 1 : range <= UINT32_MAX ? 4 : 8;
    write_unsigned(&filler->out, count << 2 | SERIES_BLOCK);
    write_unsigned(&filler->out, 8 * bytes << 1 | !filler->values.are_differences);
    write_signed(&filler->out, filler->values.are_differences ? least : wrapping_sub(least, filler->last));
    write_unsigned(&filler->out, 1);
    uint8_t *out = buffer_room(&filler->out, count * bytes);
    if (bytes == 1)
        store_codes(out, values, count, least, 1);
    else if (bytes == 4)
        store_codes(out, values, count, least, 4);
    else
        store_codes(out, values, count, least, 8);
    filler->out.size += count * bytes;
    filler->last = values[count - 1];
    filler->operations++;
}

static void flush(struct filler *filler)
{
    if (filler->pending_count > 0)
        write_block(filler, filler->pending, filler->pending_count);
    filler->pending_count = 0;
}

static void write_op(struct filler *filler, struct series_op op)
{
    series_write_op(&filler->out, &op);
    filler->operations++;
}

static void add_run(struct filler *filler, int64_t item, uint64_t length)
{
    if (length < SHORTEST_RUN) {
        if (filler->pending_count + length > BLOCK_VALUES)
            flush(filler);
        for (int64_t *at = filler->pending + filler->pending_count, *end = at + length; at < end; at++)
            *at = item;
        filler->pending_count += length;
    } else if (filler->values.are_differences) {
        flush(filler);
        write_op(filler, (struct series_op){.kind = SERIES_RUN, .delta = item, .length = length});
    } else {
        filler->pending[filler->pending_count++] = item;
        flush(filler);
        write_op(filler, (struct series_op){.kind = SERIES_RUN, .length = length - 1});
    }
}

/* Moves past up to `most` values of the current run, and returns how many. */
static uint64_t take_from_run(struct filler *filler, uint64_t most)
{
    if (filler->item == filler->values.items.count || filler->values.lengths[filler->item] < 1)
        arena_fail_damaged(filler->out.arena);
    uint64_t left = (uint64_t)filler->values.lengths[filler->item] - filler->used;
    filler->used = most < left ? filler->used + most : 0;
    filler->item += most >= left;
    return smaller(most, left);
}

static void fill_stretch(struct filler *filler, uint64_t count)
{
    const struct sequence items = filler->values.items;
    if (filler->values.lengths == NULL && count > items.count - filler->item)
        arena_fail_damaged(filler->out.arena);
    for (uint64_t taken; count > 0; count -= taken) {
        const int64_t *item = items.items + filler->item;
        if (filler->values.lengths != NULL) {
            taken = take_from_run(filler, count);
            add_run(filler, *item, taken);
        } else {
            taken = smaller(count, BLOCK_VALUES);
            write_block(filler, item, taken);
            filler->item += taken;
        }
    }
    flush(filler);
}

struct slice outline_fill(struct arena *arena, struct slice outline, struct outline_values values)
{
    struct filler filler = {values, .last = values.items.items[0], .out = {.arena = arena}};
    if (values.lengths == NULL) {
        filler.item = 1;
    } else {
        filler.pending = ARENA_NEW(arena, int64_t, BLOCK_VALUES + 1);
        take_from_run(&filler, 1);
    }
    uint64_t *operations_before = ARENA_NEW(arena, uint64_t, outline.size / 2 + 1);
    buffer_room(&filler.out, VARINT_MAX + outline.size + values.items.count);
    filler.out.size = VARINT_MAX;
    struct input input = input_of(arena, outline);
    for (size_t piece = 0; input.at < input.end; piece++) {
        operations_before[piece] = filler.operations;
        struct input ahead = input;
        uint64_t head = read_unsigned(&ahead);
        if ((head & 3) == SERIES_STEP && head != SERIES_STEP) {
            filler.last = wrapping_add(filler.last, read_signed(&ahead));
            fill_stretch(&filler, head >> 2);
            input = ahead;
            continue;
        }
        struct series_op op = series_read_op(&input);
        if (op.back > piece)
            input_damaged(&input);
        op.back = filler.operations - operations_before[piece - op.back];
        write_op(&filler, op);
    }
    if (filler.item != values.items.count)
        input_damaged(&input);

    /* The head holds the number of operations, so it is written last. */
    uint8_t head[VARINT_MAX];
    size_t size = (size_t)(store_varint(head, filler.operations) - head);
    return (struct slice){memcpy(filler.out.data + VARINT_MAX - size, head, size), filler.out.size - VARINT_MAX + size};
}
