#include "compress/column.h"

#include "compress/pack.h"
#include "compress/series.h"
#include "compress/table.h"

enum { WINDOW_STEPS = 512 };
_Static_assert(WINDOW_STEPS + 1 <= (int)PACK_MOST_STEPS, "a full window and the open run are packed together");

struct chunk {
    uint32_t size, operations;
    uint8_t bytes[];
};

struct history {
    struct cycle runs;   /* pairs of delta and count */
    struct cycle chunks; /* pairs of chunk and count, all earlier than the runs */
    struct table known;  /* chunks by content */
};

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

static void close_run(struct arena *arena, struct column *column)
{
    if (column->history == 0)
        column->history = arena_ref(arena, ARENA_NEW(arena, struct history, 1));
    struct history *history = arena_at(arena, column->history);
    cycle_push(arena, &history->runs, column->delta, column->run);
    if (history->runs.steps.count < WINDOW_STEPS || history->runs.open)
        return;
    const struct step *steps = VECTOR_ITEMS(arena, &history->runs.steps, struct step);
    size_t cut = cycle_choose_cut(arena, &history->runs);
    ref chunk = intern_chunk(arena, history, pack_steps(arena, steps, cut, false));
    cycle_push(arena, &history->chunks, chunk, total_length(steps, cut));
    cycle_drop(arena, &history->runs, cut);
}

bool column_follow(struct arena *arena, struct column *column, int64_t value)
{
    struct history *history = arena_at(arena, column->history);
    if (column->history == 0 || !cycle_follow(arena, &history->runs, column->delta, column->run))
        return false;
    arena_save(arena, &column->delta, sizeof column->delta + sizeof column->run);
    column->delta = wrapping_sub(value, column->last);
    column->last = value;
    column->run = 1;
    return true;
}

void column_append_run(struct arena *arena, struct column *column, int64_t delta, uint64_t count)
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

void column_append_series(struct arena *arena, struct column *column, struct slice series, uint64_t count)
{
    if (count == 0)
        return;
    struct series parsed = series_parse(arena, series);
    struct series_reader reader;
    series_read(arena, &parsed, &reader);
    column_append(arena, column, series_next(&reader), 1);
    for (count--; count > 0;) {
        uint64_t taken = series_next_run(&reader, count);
        column_append_run(arena, column, reader.delta, taken);
        count -= taken;
    }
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

/* The window's steps and the open run, which joins an open repeat if it is what that would play next. */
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

void column_write(const struct arena *arena, const struct column *column, struct buffer *out)
{
    static const struct history none;
    const struct history *history = column->history == 0 ? &none : arena_at(arena, column->history);
    struct step run = {column->delta, column->run - (!column->started && column->run > 0), 0};
    write_signed(out, column->started ? column->first : column->delta);

    struct buffer earlier = {.arena = out->arena};
    uint64_t operations = history->chunks.steps.count == 0 ? 0 : write_chunks(arena, &history->chunks, &earlier);
    struct step *steps = ARENA_NEW(out->arena, struct step, history->runs.steps.count + 1);
    struct packed recent = pack_steps(out->arena, steps, final_steps(arena, &history->runs, run, steps), true);
    write_unsigned(out, operations + recent.operations);
    write_bytes(out, earlier.data, earlier.size);
    write_bytes(out, recent.bytes.data, recent.bytes.size);
}
