#include "compress/column.h"

#include "compress/series_packing.h"
#include "compress/series_walk.h"

enum { WINDOW_STEPS = 512, NOISY_CHUNKS = 2 };
_Static_assert(WINDOW_STEPS + 1 <= (int)PACK_MOST_STEPS, "a full window and the open run are packed together");

static ref intern_chunk(struct arena *arena, struct history *history, struct packed packed)
{
    uint64_t key = hash_bytes(packed.bytes.data, packed.bytes.size, 0);
    for (ref found; (found = (ref)table_get(arena, &history->known, key)) != 0; key = table_next(key)) {
        const struct chunk *chunk = arena_at(arena, found);
        if (slice_equal((struct slice){chunk->bytes, chunk->size}, packed.bytes))
            return found;
    }
    struct chunk *chunk = arena_array(arena, sizeof *chunk + packed.bytes.size, 1);
    chunk->size = (uint32_t)packed.bytes.size;
    chunk->operations = (uint32_t)packed.operations;
    memcpy(chunk->bytes, packed.bytes.data, packed.bytes.size);
    table_put(arena, &history->known, key, arena_ref(arena, chunk));
    return arena_ref(arena, chunk);
}

static uint64_t total_length(const struct step *steps, size_t count)
{
    uint64_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += steps[i].length;
    return length;
}

static bool is_full(const struct cycle *runs)
{
    return runs->steps.count >= WINDOW_STEPS && !runs->open;
}

static void make_chunk(struct arena *arena, struct history *history)
{
    struct cycle *runs = &history->runs;
    struct cut cut = cycle_choose_cut(arena, runs);
    if (runs->is_search_off && cut.recurs) {
        history->noise = 0;
        cycle_resume_search(arena, runs);
        if (!is_full(runs))
            return;
        cut = cycle_choose_cut(arena, runs);
    }
    const struct step *steps = VECTOR_ITEMS(arena, &runs->steps, struct step);
    struct packed packed = pack_steps(arena, steps, cut.steps, false);
    history->noise = packed.operations == 1 && !cut.recurs ? history->noise + 1 : 0;
    cycle_push(arena, &history->chunks, intern_chunk(arena, history, packed), total_length(steps, cut.steps));
    cycle_drop(arena, runs, cut.steps);
    if (history->noise < NOISY_CHUNKS)
        cycle_resume_search(arena, runs);
}

static void close_run(struct arena *arena, struct column *column)
{
    if (column->history == 0)
        column->history = arena_ref(arena, ARENA_NEW(arena, struct history, 1));
    struct history *history = arena_at(arena, column->history);
    cycle_push(arena, &history->runs, column->delta, column->run);
    if (is_full(&history->runs))
        make_chunk(arena, history);
}

bool column_follow(struct arena *arena, struct column *column, int64_t value)
{
    if (column->history == 0)
        return false;
    struct cycle *runs = &((struct history *)arena_at(arena, column->history))->runs;
    bool is_noise = runs->is_search_off && runs->steps.count + 1 < WINDOW_STEPS;
    if (!is_noise && !cycle_expects(arena, runs, column->delta, column->run))
        return false;
    struct step *end = VECTOR_ITEMS(arena, &runs->steps, struct step) + runs->steps.count;
    arena_save_first(arena,
                     (void *const[]){&column->delta, &column->run, is_noise ? &runs->steps.count : &end[-1].length}, 3);
    if (is_noise) {
        *end = (struct step){column->delta, column->run, 0};
        runs->steps.count++;
    } else {
        cycle_advance(arena, runs);
    }
    column->delta = wrapping_sub(value, column->last);
    column->last = value;
    column->run = 1;
    return true;
}

/* Appends `count` values, each `delta` above the one before. */
static void column_append_run(struct arena *arena, struct column *column, int64_t delta, uint64_t count)
{
    if (count == 0)
        return;
    arena_save(arena, &column->delta, sizeof *column - offsetof(struct column, delta));
    if (delta != column->delta && column->run > 0) {
        if (!column->started) {
            column->started = true;
            column->first = column->delta;
            column->run--;
        }
        if (column->run > 0)
            close_run(arena, column);
        column->run = 0;
    }
    column->delta = delta;
    column->run += count;
    column->last = wrapping_add(column->last, wrapping_mul(delta, count));
}

void column_append(struct arena *arena, struct column *column, int64_t value, uint64_t count)
{
    if (count == 0)
        return;
    column_append_run(arena, column, wrapping_sub(value, column->last), 1);
    column_append_run(arena, column, 0, count - 1);
}

struct appending {
    struct series_walk walk;
    struct arena *arena;
    struct column *column;
    const size_t *map;
    size_t limit;
};

static void append_run(struct series_walk *walk, int64_t first, int64_t delta, uint64_t count)
{
    const struct appending *to = (struct appending *)walk;
    if (to->map == NULL) {
        column_append(to->arena, to->column, first, 1);
        column_append_run(to->arena, to->column, delta, count - 1);
        return;
    }
    uint64_t alike = delta == 0 ? count : 1;
    for (uint64_t value = (uint64_t)first; count > 0; count -= alike, value += (uint64_t)delta) {
        if (value >= to->limit)
            arena_fail_damaged(to->arena);
        column_append(to->arena, to->column, (int64_t)to->map[value], alike);
    }
}

/* If one round of a repeat only lengthens the column's run or open repeat, all other rounds can be added at once. */
static uint64_t append_rounds(struct series_walk *walk, struct series_range round, int64_t drift, uint64_t rounds)
{
    const struct appending *to = (struct appending *)walk;
    struct column *column = to->column, before = *column;
    struct cycle *runs = column->history == 0 ? NULL : &((struct history *)arena_at(to->arena, column->history))->runs;
    uint64_t mispredictions = runs == NULL ? 0 : runs->mispredictions, length = round.to - round.from;
    series_walk_range(walk, round);
    if (column->delta != before.delta || (to->map != NULL && drift != 0))
        return 1;
    if (column->run == before.run + length)
        column->run += (rounds - 1) * length;
    else if (column->run == before.run && runs != NULL && runs->mispredictions == mispredictions && runs->open &&
             length % runs->period == 0)
        cycle_skip(to->arena, runs, (rounds - 1) * length);
    else
        return 1;
    column->last = wrapping_add(before.last, wrapping_mul(wrapping_sub(column->last, before.last), rounds));
    return rounds;
}

void column_append_range(struct arena *arena, struct column *column, struct slice series, uint64_t from, uint64_t to,
                         const size_t *map, size_t limit)
{
    struct series parsed = series_parse(arena, series);
    struct appending appending = {{&parsed, append_run, append_rounds}, arena, column, map, limit};
    series_walk_range(&appending.walk, (struct series_range){from, to, 0});
}

void column_append_parsed(struct arena *arena, struct column *column, const struct series *series, uint64_t from,
                          uint64_t to)
{
    struct appending appending = {{series, append_run, append_rounds}, arena, column, NULL, 0};
    series_walk_range(&appending.walk, (struct series_range){from, to, 0});
}

void column_append_mapped(struct arena *arena, struct column *column, struct slice series, uint64_t count,
                          const size_t *map, size_t limit)
{
    column_append_range(arena, column, series, 0, count, map, limit);
}

void column_append_series(struct arena *arena, struct column *column, struct slice series, uint64_t count)
{
    column_append_mapped(arena, column, series, count, NULL, 0);
}

static uint64_t cycle_length(const struct arena *arena, const struct cycle *cycle)
{
    return total_length(VECTOR_ITEMS(arena, &cycle->steps, struct step), cycle->steps.count);
}

uint64_t column_length(const struct arena *arena, const struct column *column)
{
    const struct history *history = arena_at(arena, column->history);
    uint64_t closed =
        column->history == 0 ? 0 : cycle_length(arena, &history->runs) + cycle_length(arena, &history->chunks);
    return column->started + closed + column->run;
}

uint64_t column_long_period(const struct arena *arena, const struct column *column)
{
    const struct history *history = arena_at(arena, column->history);
    return column->history != 0 && history->chunks.open ? history->chunks.period : 0;
}

/* Returns the number of operations written. */
static uint64_t write_chunks(const struct arena *arena, const struct cycle *chunks, struct buffer *out)
{
    const struct step *steps = VECTOR_ITEMS(arena, &chunks->steps, struct step);
    uint64_t *before = ARENA_NEW(out->arena, uint64_t, chunks->steps.count + 1);
    for (size_t i = 0; i < chunks->steps.count; i++) {
        if (steps[i].back != 0) {
            write_unsigned(out, (before[i] - before[i - steps[i].back]) << 2 | SERIES_REPEAT);
            write_unsigned(out, steps[i].length);
            before[i + 1] = before[i] + 1;
        } else {
            const struct chunk *chunk = arena_at(arena, (ref)steps[i].value);
            write_bytes(out, chunk->bytes, chunk->size);
            before[i + 1] = before[i] + chunk->operations;
        }
    }
    return before[chunks->steps.count];
}

/* Copies the steps, adds the current run, and returns the count. The run joins an open repeat that predicts it. */
static size_t final_steps(const struct arena *arena, const struct cycle *runs, struct step run, struct step *steps)
{
    size_t count = runs->steps.count;
    memcpy(steps, VECTOR_ITEMS(arena, &runs->steps, struct step), count * sizeof *steps);
    const struct step *next = runs->open ? cycle_predict(steps, count - 1) : NULL;
    if (next != NULL && next->value == run.value && next->length >= run.length)
        steps[count - 1].length += run.length;
    else if (run.length > 0)
        steps[count++] = run;
    return count;
}

struct slice column_series(const struct arena *arena, const struct column *column, struct arena *out)
{
    static const struct history none;
    const struct history *history = column->history == 0 ? &none : arena_at(arena, column->history);
    struct step run = {column->delta, column->run - (!column->started && column->run > 0), 0};
    struct step *steps = ARENA_NEW(out, struct step, history->runs.steps.count + 1);
    struct packed recent = pack_steps(out, steps, final_steps(arena, &history->runs, run, steps), true);

    /* The head holds the number of operations, so it is written last. */
    uint8_t head[2 * VARINT_MAX];
    struct buffer series = {.arena = out};
    buffer_room(&series, sizeof head + recent.bytes.size);
    series.size = sizeof head;
    uint64_t operations = recent.operations + write_chunks(arena, &history->chunks, &series);
    write_bytes(&series, recent.bytes.data, recent.bytes.size);
    int64_t first = column->started ? column->first : column->delta;
    size_t head_size = (size_t)(store_varint(store_varint(head, zigzag(first)), operations) - head);
    size_t start = sizeof head - head_size;
    return (struct slice){memcpy(series.data + start, head, head_size), series.size - start};
}
