#include "compress/series_packing.h"

#include "compress/series.h"

#include <endian.h>

enum {
    FEWEST_STEPS = 24,   /* shorter lists stay as steps, which can be merged across ranks number by number */
    SPARSE_LENGTH = 24,  /* a node with more values than this for each step is never packed into a block */
    BLOCK_VALUES = 1024, /* at most SERIES_BLOCK_LIMIT */
    STEP_BYTES = 2 * VARINT_MAX + 2,
};

struct workspace {
    uint8_t out[PACK_MOST_STEPS * STEP_BYTES];
    int64_t deltas[BLOCK_VALUES], values[BLOCK_VALUES];
    uint16_t node_end[PACK_MOST_STEPS], position[PACK_MOST_STEPS];
};
_Static_assert(sizeof(struct workspace) <= ARENA_SCRATCH_BYTES, "the workspace is the arena's scratch");

struct packer {
    struct workspace *space;
    const struct step *steps;
    size_t endless_step;
    uint8_t *out;
    uint64_t operations;
};

/* Numbers as base + scale * code, with codes of `width` bits. */
struct fit {
    int64_t base;
    uint64_t scale;
    unsigned width;
};

static void store_steps(struct packer *packer, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const struct step *step = &packer->steps[i];
        uint64_t length = i == packer->endless_step ? SERIES_ENDLESS : step->length;
        if (step->back != 0) {
            packer->out = store_varint(store_varint(packer->out, step->back << 2 | SERIES_REPEAT), length);
        } else if (length == SERIES_ENDLESS && step->value == 0) {
            continue; /* a series stays at its last value anyway */
        } else if (step->length == 1) {
            packer->out = store_varint(store_varint(packer->out, SERIES_STEP), zigzag(step->value));
        } else {
            packer->out = store_varint(store_varint(packer->out, SERIES_RUN), zigzag(step->value));
            packer->out = store_varint(packer->out, length);
        }
        packer->operations++;
    }
}

static size_t expand(const struct packer *packer, size_t first, size_t end)
{
    struct workspace *space = packer->space;
    size_t count = 0;
    uint64_t value = 0;
    for (size_t i = first; i < end; i++) {
        const struct step *step = &packer->steps[i];
        space->position[i] = (uint16_t)count;
        if (LIKELY(step->length == 1 && step->back == 0)) {
            space->deltas[count++] = step->value;
            continue;
        }
        size_t source = space->position[i - step->back];
        for (uint64_t n = 0; n < step->length; n++)
            space->deltas[count++] = step->back == 0 ? step->value : space->deltas[source + n];
    }
    for (size_t i = 0; i < count; i++)
        space->values[i] = (int64_t)(value += (uint64_t)space->deltas[i]);
    return count;
}

static struct fit fit_numbers(const int64_t *numbers, size_t count)
{
    int64_t low = numbers[0], high = numbers[0];
    for (size_t i = 1; i < count; i++) {
        low = numbers[i] < low ? numbers[i] : low;
        high = numbers[i] > high ? numbers[i] : high;
    }
    uint64_t range = (uint64_t)wrapping_sub(high, low), scale = range;
    if (range == 0)
        return (struct fit){low, 1, 0};
    for (size_t i = 0; i < count && scale > 1; i++) {
        for (uint64_t rest = (uint64_t)wrapping_sub(numbers[i], low) % scale; rest != 0;) {
            uint64_t next = scale % rest;
            scale = rest;
            rest = next;
        }
    }
    return (struct fit){low, scale, bit_length(range / scale)};
}

static uint8_t *store_bits(uint8_t *out, const int64_t *numbers, size_t count, struct fit fit)
{
    uint64_t pending = 0;
    unsigned held = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = (uint64_t)wrapping_sub(numbers[i], fit.base);
        if (fit.scale > 1)
            code /= fit.scale;
        pending |= code << held;
        held += fit.width;
        if (held >= 64) {
            memcpy(out, &(uint64_t){htole64(pending)}, 8);
            out += 8;
            held -= 64;
            pending = held == 0 ? 0 : code >> (fit.width - held);
        }
    }
    memcpy(out, &(uint64_t){htole64(pending)}, (held + 7) / 8);
    return out + (held + 7) / 8;
}

/* Returns a lower bound on the size of these steps, none of them endless. That is quicker than storing them. */
static size_t least_size(const struct step *steps, size_t count)
{
    size_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits += 7 + bit_length(zigzag(steps[i].value) | 64);
    return bits / 7;
}

/* Stores whole nodes that hold at most BLOCK_VALUES values, as steps or as one block. */
static void store_dense(struct packer *packer, size_t first, size_t end)
{
    if (end - first < FEWEST_STEPS / 4) {
        store_steps(packer, first, end);
        return;
    }
    size_t count = expand(packer, first, end);
    struct fit deltas = fit_numbers(packer->space->deltas, count), values = fit_numbers(packer->space->values, count);
    bool plain = values.width <= deltas.width;
    struct fit fit = plain ? values : deltas;
    uint8_t head[4 * VARINT_MAX], *at = store_varint(head, count << 2 | SERIES_BLOCK);
    at = store_varint(at, fit.width << 1 | (unsigned)plain);
    at = store_varint(store_varint(at, zigzag(fit.base)), fit.scale);
    size_t head_size = (size_t)(at - head), size = head_size + (count * fit.width + 7) / 8;
    struct packer before = *packer;
    if (size >= least_size(packer->steps + first, end - first - 1)) {
        store_steps(packer, first, end);
        if (size >= (size_t)(packer->out - before.out))
            return;
    }
    memcpy(before.out, head, head_size);
    packer->out = store_bits(before.out + head_size, plain ? packer->space->values : packer->space->deltas, count, fit);
    packer->operations = before.operations + 1;
}

static void store_mixed(struct packer *packer, size_t count)
{
    uint16_t *node_end = packer->space->node_end;
    for (size_t end = count; end > 0;) {
        size_t start = end - 1 - packer->steps[end - 1].back;
        node_end[start] = (uint16_t)end;
        end = start;
    }
    size_t dense_start = 0;
    uint64_t dense_length = 0;
    for (size_t start = 0; start < count; start = node_end[start]) {
        size_t end = node_end[start];
        uint64_t length = 0;
        for (size_t i = start; i < end; i++)
            length += packer->steps[i].length;
        /* A final repeat keeps its form, so that the series looks the same however long it ran. */
        bool sparse = length > smaller(SPARSE_LENGTH * (end - start), BLOCK_VALUES) ||
                      (end - 1 == packer->endless_step && end - start > FEWEST_STEPS / 4);
        if (sparse || dense_length + length > BLOCK_VALUES) {
            store_dense(packer, dense_start, start);
            dense_start = start;
            dense_length = 0;
        }
        if (sparse) {
            store_steps(packer, start, end);
            dense_start = end;
        } else {
            dense_length += length;
        }
    }
    store_dense(packer, dense_start, count);
}

/* Returns whether the steps have only a few values each, so that one call of store_dense() takes them all. */
static bool are_noise(const struct step *steps, size_t count)
{
    uint64_t length = 0, longest = 0, repeats = 0;
    for (size_t i = 0; i < count; i++) {
        length += steps[i].length;
        longest |= steps[i].length;
        repeats |= steps[i].back;
    }
    return repeats == 0 && longest <= SPARSE_LENGTH && length <= BLOCK_VALUES;
}

struct packed pack_steps(struct arena *arena, const struct step *steps, size_t count, bool endless)
{
    struct workspace *space = arena_scratch(arena);
    struct packer packer = {space, steps, endless ? count - 1 : SIZE_MAX, space->out, 0};
    if (count < FEWEST_STEPS)
        store_steps(&packer, 0, count);
    else if (are_noise(steps, count))
        store_dense(&packer, 0, count);
    else
        store_mixed(&packer, count);
    return (struct packed){{space->out, (size_t)(packer.out - space->out)}, packer.operations};
}
