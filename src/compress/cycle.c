#include "compress/cycle.h"

#include "compress/bytes.h"
#include "compress/table.h"

/* Every level of nesting at least doubles the length. */
enum { DEEPEST = 64 };

struct cycle_node {
    uint64_t key, start;
};

/* A repeat being played, and the length of the open repeat at which it stops. */
struct frame {
    uint64_t step, end;
};

/* Moves the prediction from step `at` to the next pair. */
static void settle(const struct arena *arena, struct cycle *cycle, size_t at)
{
    const struct step *steps = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    struct frame *frames = VECTOR_ITEMS(arena, &cycle->frames, struct frame);
    uint64_t now = steps[cycle->steps.count - 1].length;
    size_t top = cycle->frames.count - 1;
    while (frames[top].end == now)
        at = frames[top--].step + 1;
    while (steps[at].back != 0) {
        if (at != frames[top].step) {
            frames[top + 1] = (struct frame){at, smaller(frames[top].end, now + steps[at].length)};
            top++;
        }
        at -= steps[at].back;
    }
    cycle->frames.count = top + 1;
    cycle->expected = (uint32_t)at;
}

bool cycle_follow(struct arena *arena, struct cycle *cycle, int64_t value, uint64_t length)
{
    struct step *steps = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    if (!cycle->open || steps[cycle->expected].value != value || steps[cycle->expected].length != length)
        return false;
    struct step *repeat = &steps[cycle->steps.count - 1];
    arena_set(arena, &repeat->length, repeat->length + length);
    settle(arena, cycle, cycle->expected + 1);
    return true;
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

    cycle->open_key = repeats_hash(arena, &cycle->repeats, first, first + period);
    cycle->open_start = (uint32_t)start;
    repeats_truncate(arena, &cycle->repeats, first);
    cycle->nodes.count = first;
    arena_set(arena, &cycle->steps.count, end);
    append_step(arena, cycle, repeat);
    arena_set(arena, &cycle->open, true);

    struct frame *frames = vector_reserve(arena, &cycle->frames, smaller(repeat.back, DEEPEST) + 1, sizeof *frames);
    frames[0] = (struct frame){end, UINT64_MAX};
    cycle->frames.count = 1;
    settle(arena, cycle, next);
}

static void add_node(struct arena *arena, struct cycle *cycle, uint64_t key, size_t start)
{
    *VECTOR_PUSH(arena, &cycle->nodes, struct cycle_node) = (struct cycle_node){key, start};
    size_t period = repeats_push(arena, &cycle->repeats, key);
    if (period != 0)
        fold(arena, cycle, period);
}

void cycle_push(struct arena *arena, struct cycle *cycle, int64_t value, uint64_t length)
{
    /* Closing a repeat can complete a larger one, which gets its own chance at the pair. */
    while (cycle->open) {
        if (cycle_follow(arena, cycle, value, length))
            return;
        arena_set(arena, &cycle->open, false);
        uint64_t played = VECTOR_ITEMS(arena, &cycle->steps, struct step)[cycle->steps.count - 1].length;
        add_node(arena, cycle, hash_pair(cycle->open_key, ~played), cycle->open_start);
    }
    append_step(arena, cycle, (struct step){value, length, 0});
    add_node(arena, cycle, hash_pair((uint64_t)value, length), cycle->steps.count - 1);
}

size_t cycle_choose_cut(const struct arena *arena, const struct cycle *cycle)
{
    enum { CONTEXT = 16 };
    size_t best = cycle->nodes.count;
    uint64_t least = UINT64_MAX;
    for (size_t end = cycle->nodes.count; end >= CONTEXT && node_start(arena, cycle, end) >= cycle->steps.count / 2;
         end--) {
        uint64_t hash = repeats_hash(arena, &cycle->repeats, end - CONTEXT, end);
        if (hash < least) {
            least = hash;
            best = end;
        }
    }
    return node_start(arena, cycle, best);
}

void cycle_drop(struct arena *arena, struct cycle *cycle, size_t steps)
{
    struct step *items = VECTOR_ITEMS(arena, &cycle->steps, struct step);
    size_t left = cycle->steps.count - steps;
    arena_save(arena, items, left * sizeof *items);
    memmove(items, items + steps, left * sizeof *items);
    arena_set(arena, &cycle->steps.count, left);

    struct cycle_node *nodes = VECTOR_ITEMS(arena, &cycle->nodes, struct cycle_node);
    size_t kept = 0;
    repeats_truncate(arena, &cycle->repeats, 0);
    for (size_t i = 0; i < cycle->nodes.count; i++) {
        if (nodes[i].start < steps)
            continue;
        nodes[kept] = (struct cycle_node){nodes[i].key, nodes[i].start - steps};
        repeats_push(arena, &cycle->repeats, nodes[kept++].key);
    }
    cycle->nodes.count = kept;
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
