#include "format/version1_migration.h"

#include "compress/series.h"

static void skip_numbers(struct input *input, uint64_t count)
{
    while (count-- > 0)
        read_unsigned(input);
}

static void copy_since(const uint8_t *start, const struct input *input, struct buffer *out)
{
    write_bytes(out, start, (size_t)(input->at - start));
}

/* In version 1 each group ended with its phases, which held every gap. They become a pacing that has no tracks. */
static struct slice migrate_timing(struct arena *arena, struct slice old)
{
    enum { NUMBERS_BEFORE_SLOW_CALLS = 5, NUMBERS_OF_SLOW_CALL = 4, NUMBERS_OF_TIMELINE = 6 * 32, MOST_PHASES = 128 };
    if (old.size == 0)
        return old;
    struct buffer out = {.arena = arena};
    struct input input = input_of(arena, old);
    struct pace pace = {.count = read_count(&input)};
    pace.membership = series_skip(&input);
    pace.pacings = ARENA_NEW(arena, struct pacing, pace.count);
    skip_numbers(&input, NUMBERS_BEFORE_SLOW_CALLS);
    skip_numbers(&input, NUMBERS_OF_SLOW_CALL * read_count(&input));
    copy_since(old.data, &input, &out);
    for (struct pacing *pacing = pace.pacings; pacing < pace.pacings + pace.count; pacing++) {
        const uint8_t *group = input.at;
        pacing->streams = read_unsigned(&input);
        for (size_t timers = read_count(&input); timers > 0; timers--) {
            skip_numbers(&input, 2);
            histogram_read(&input);
        }
        skip_numbers(&input, NUMBERS_OF_TIMELINE);
        copy_since(group, &input, &out);
        pacing->phase_count = read_below(&input, MOST_PHASES + 1);
        pacing->phases = ARENA_NEW(arena, struct phase, pacing->phase_count);
        for (struct phase *phase = pacing->phases; phase < pacing->phases + pacing->phase_count; phase++) {
            phase->calls = read_rounded(&input);
            phase->gaps = read_rounded(&input);
        }
    }
    pace_write(&pace, true, &out);
    return buffer_slice(&out);
}

void version1_migrate(struct arena *arena, struct trace_file *file, uint64_t written_size)
{
    if (file->version != 1)
        return;
    /* An odd size meant that MPI allowed threads. `rondo filter`, whose traces have no run number, lost that fact. */
    file->job.has_threads = !file->job.is_tree && (written_size % 2 != 0 || file->job.run == 0);
    /* There were no "done" marks: each "late" mark announced exactly one tail. */
    file->done_marks = file->tails.count;
    file->contents.timing = migrate_timing(arena, file->contents.timing);
    for (size_t i = 0; i < file->tails.count; i++) {
        struct tail *tail = &VECTOR_ITEMS(arena, &file->tails, struct tail)[i];
        tail->contents.timing = migrate_timing(arena, tail->contents.timing);
    }
}
