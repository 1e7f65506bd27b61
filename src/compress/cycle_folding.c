#include "compress/cycle_folding.h"

#include "base/bytes.h"
#include "base/hash_table.h"

/* Every level of nesting at least doubles the length. */
enum { DEEPEST = 64 };

struct cycle_node {
    uint64_t key, start;
};

void cycle_predict_from(const struct arena *arena, struct cycle *cycle, size_t at)
{
    const struct step *steps = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    struct cycle_frame *frames = VECTOR_ITEMS(arena, &cycle->frames, struct cycle_frame);
    uint64_t now = steps[cycle->steps.count - 1].length;
    size_t top = cycle->frames.count - 1;
    while (frames[top].end == now)
        at = frames[top--].step + 1;
    while (steps[at].back != 0) {
        if (at != frames[top].step) {
            frames[top + 1] = (struct cycle_frame){at, smaller(frames[top].end, now + steps[at].length)};
            top++;
        }
        at -= steps[at].back;
    }
    cycle->frames.count = top + 1;
    cycle->expected = (uint32_t)at;
}

static void append_step(struct arena *arena, struct cycle *cycle, struct step step)
{
    size_t count = cycle->steps.count;
    struct step *steps = vector_reserve(arena, &cycle->steps, count + 1, sizeof step);
    arena_save(arena, &steps[count], sizeof step);
    steps[count] = step;
    arena_set(arena, &cycle->steps.count, count + 1);
}

static size_t node_start(const struct arena *arena, const struct cycle *cycle, size_t node)
{
    return node == cycle->nodes.count ? cycle->steps.count
                                      : VECTOR_ITEMS(arena, &cycle->nodes, struct cycle_node)[node].start;
}

static bool same_nodes(const struct arena *arena, const struct cycle *cycle, size_t a, size_t b)
{
    const struct step *steps = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    size_t first = node_start(arena, cycle, a), second = node_start(arena, cycle, b);
    size_t count = node_start(arena, cycle, a + 1) - first;
    return count == node_start(arena, cycle, b + 1) - second &&
           memcmp(&steps[first], &steps[second], count * sizeof *steps) == 0;
}

/* Keeps the earliest copy of the repeating nodes, and turns the rest into an open repeat. */
static void fold(struct arena *arena, struct cycle *cycle, size_t period)
{
    size_t count = cycle->nodes.count, first = count - period;
    while (first > 0 && same_nodes(arena, cycle, first - 1, first - 1 + period))
        first--;
    if (count - first < 2 * period)
        return;

    const struct step *steps = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    size_t start = node_start(arena, cycle, first), end = node_start(arena, cycle, first + period);
    size_t next = node_start(arena, cycle, first + (count - first) % period);
    struct step repeat = {.back = end - start};
    for (size_t i = end; i < cycle->steps.count; i++)
        repeat.length += steps[i].length;

    cycle->period = 0;
    for (size_t i = start; i < end; i++)
        cycle->period += steps[i].length;
    cycle->open_key = period_detector_hash(arena, &cycle->detector, first, first + period);
    cycle->open_start = (uint32_t)start;
    period_detector_truncate(arena, &cycle->detector, first);
    cycle->nodes.count = first;
    arena_set(arena, &cycle->steps.count, end);
    append_step(arena, cycle, repeat);
    arena_set(arena, &cycle->open, true);

    struct cycle_frame *frames =
        vector_reserve(arena, &cycle->frames, smaller(repeat.back, DEEPEST) + 1, sizeof *frames);
    frames[0] = (struct cycle_frame){end, UINT64_MAX};
    cycle->frames.count = 1;
    cycle_predict_from(arena, cycle, next);
}

static void add_node(struct arena *arena, struct cycle *cycle, uint64_t key, size_t start)
{
    *VECTOR_PUSH(arena, &cycle->nodes, struct cycle_node) = (struct cycle_node){key, start};
    size_t period = period_detector_push(arena, &cycle->detector, key);
    if (period != 0)
        fold(arena, cycle, period);
}

void cycle_push(struct arena *arena, struct cycle *cycle, int64_t value, uint64_t length)
{
    /* Closing a repeat can complete a larger repeat, which may then predict the pair. */
    while (cycle->open) {
        const uint64_t *played = &VECTOR_ITEMS(arena, &cycle->steps, struct step)[cycle->steps.count - 1].length;
        if (cycle_expects(arena, cycle, value, length)) {
            arena_save(arena, played, sizeof *played);
            cycle_advance(arena, cycle);
            return;
        }
        cycle->mispredictions++;
        arena_set(arena, &cycle->open, false);
        add_node(arena, cycle, hash_pair(cycle->open_key, ~*played), cycle->open_start);
    }
    cycle->mispredictions++;
    append_step(arena, cycle, (struct step){value, length, 0});
    if (!cycle->is_search_off)
        add_node(arena, cycle, hash_pair((uint64_t)value, length), cycle->steps.count - 1);
}

void cycle_skip(const struct arena *arena, struct cycle *cycle, uint64_t length)
{
    VECTOR_ITEMS(arena, &cycle->steps, struct step)[cycle->steps.count - 1].length += length;
    for (size_t f = 1; f < cycle->frames.count; f++)
        VECTOR_ITEMS(arena, &cycle->frames, struct cycle_frame)[f].end += length;
}

struct cut cycle_choose_cut(struct arena *arena, const struct cycle *cycle)
{
    const struct step *steps = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    size_t count = cycle->steps.count;
    /* A rolling hash: because of the shift, each hash depends only on the last 16 steps. */
    uint64_t *hashes = arena_scratch(arena), hash = 0, least = UINT64_MAX, matches = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t mixed = ((uint64_t)steps[i].value + (steps[i].length << 40) + (steps[i].back << 54)) * HASH_MULTIPLIER;
        hashes[i] = hash = (hash << 4) + (mixed ^ mixed >> 32);
    }
    for (size_t i = 0; i < count; i++)
        matches += hashes[i] == hash;
    struct cut cut = {count, matches > 1};
    for (size_t end = count; end >= count / 2; end--) {
        cut.steps = hashes[end - 1] < least ? end : cut.steps;
        least = smaller(least, hashes[end - 1]);
        if (UNLIKELY(steps[end - 1].back != 0))
            end -= steps[end - 1].back;
    }
    return cut;
}

void cycle_drop(struct arena *arena, struct cycle *cycle, size_t steps)
{
    if (!cycle->is_search_off) {
        period_detector_truncate(arena, &cycle->detector, 0);
        cycle->is_search_off = true;
        cycle->searched = cycle->steps.count;
    }
    struct step *items = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    size_t left = cycle->steps.count - steps;
    arena_save(arena, items, left * sizeof *items);
    memmove(items, items + steps, left * sizeof *items);
    arena_set(arena, &cycle->steps.count, left);
    cycle->searched -= smaller(cycle->searched, steps);

    struct cycle_node *nodes = VECTOR_ITEMS(arena, &cycle->nodes, struct cycle_node);
    size_t kept = 0;
    for (size_t i = 0; i < cycle->nodes.count; i++)
        if (nodes[i].start >= steps)
            nodes[kept++] = (struct cycle_node){nodes[i].key, nodes[i].start - steps};
    cycle->nodes.count = kept;
}

void cycle_resume_search(struct arena *arena, struct cycle *cycle)
{
    size_t listed = cycle->steps.count - cycle->searched;
    const struct step *pairs =
        memcpy(arena_scratch(arena), VECTOR_ITEMS(arena, &cycle->steps, struct step) + cycle->searched,
               listed * sizeof *pairs);
    cycle->is_search_off = false;
    for (size_t i = 0; i < cycle->nodes.count; i++)
        period_detector_push(arena, &cycle->detector, VECTOR_ITEMS(arena, &cycle->nodes, struct cycle_node)[i].key);
    arena_set(arena, &cycle->steps.count, cycle->searched);
    for (size_t i = 0; i < listed; i++)
        cycle_push(arena, cycle, pairs[i].value, pairs[i].length);
}

const struct step *cycle_predict(const struct step *steps, size_t repeat)
{
    size_t at = repeat;
    for (uint64_t played = steps[repeat].length; steps[at].back != 0;) {
        size_t first = at - steps[at].back;
        uint64_t period = steps[first].length;
        for (size_t i = first + 1; i < at; i++)
            period += steps[i].length;
        played %= period;
        for (at = first; played >= steps[at].length; at++)
            played -= steps[at].length;
    }
    return &steps[at];
}
