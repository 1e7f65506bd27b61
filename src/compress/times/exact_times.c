#include "compress/times/exact_times.h"

/* An event is the coarsened ticks since the previous event, then a 3-bit tag: 0 for an end, or 1 + a start's depth. */
enum { COARSENING = 3, TAG_BITS = 3 };

void exact_make_room(struct arena *arena, struct exact_log *log)
{
    ref chunk = arena_ref(arena, ARENA_NEW(arena, struct exact_chunk, 1));
    *(log->last == 0 ? &log->first : &((struct exact_chunk *)arena_at(arena, log->last))->next) = chunk;
    log->last = chunk;
}

void exact_add(struct arena *arena, struct exact_log *log, int depth, uint64_t ticks)
{
    struct exact_chunk *chunk = arena_at(arena, log->last);
    uint64_t now = larger(ticks >> COARSENING, log->latest);
    uint8_t *end = store_varint(chunk->bytes + chunk->used, (now - log->latest) << TAG_BITS | (unsigned)(depth + 1));
    log->latest = now;
    IN_ORDER();
    chunk->used = (uint32_t)(end - chunk->bytes);
}

/* A call's duration is known only after those of the calls beneath it, but is stored before them. */
struct converter {
    struct buffer gaps, durations;
    struct vector pending; /* the durations of one outermost call and those beneath it */
    struct {
        size_t index;
        uint64_t start;
    } open[EXACT_DEPTHS];
    size_t depth;
    uint64_t latest;
};

static void end_call(struct converter *converter, uint64_t now)
{
    uint64_t *pending = VECTOR_ITEMS(converter->gaps.arena, &converter->pending, uint64_t);
    converter->depth--;
    pending[converter->open[converter->depth].index] = now - converter->open[converter->depth].start;
    converter->latest = now;
    for (size_t i = 0; converter->depth == 0 && i < converter->pending.count; i++)
        write_unsigned(&converter->durations, pending[i]);
    converter->pending.count = converter->depth == 0 ? 0 : converter->pending.count;
}

static void take_event(struct converter *converter, unsigned tag, uint64_t now)
{
    if (tag == 0) {
        if (converter->depth > 0)
            end_call(converter, now);
        return;
    }
    /* Calls that were left by longjmp have no end. */
    while (converter->depth >= tag)
        end_call(converter, converter->latest);
    write_unsigned(&converter->gaps, now - converter->latest);
    converter->open[converter->depth].index = converter->pending.count;
    converter->open[converter->depth++].start = converter->latest = now;
    vector_push(converter->gaps.arena, &converter->pending, sizeof(uint64_t));
}

void exact_write(const struct arena *image, const struct exact_log *log, double origin, double nanoseconds_per_tick,
                 struct buffer *out)
{
    struct converter converter = {.gaps.arena = out->arena, .durations.arena = out->arena};
    uint64_t ticks = 0;
    for (ref at = log->first; at != 0;) {
        const struct exact_chunk *chunk = arena_at(image, at);
        for (struct input events = input_of(out->arena, (struct slice){chunk->bytes, chunk->used});
             events.at < events.end;) {
            uint64_t event = read_unsigned(&events);
            ticks += event >> TAG_BITS << COARSENING;
            double time = (origin + (double)ticks * nanoseconds_per_tick) / EXACT_UNIT;
            take_event(&converter, event & ((1U << TAG_BITS) - 1), time > 0 ? (uint64_t)time : 0);
        }
        at = chunk->next;
    }
    while (converter.depth > 0)
        end_call(&converter, converter.latest);
    write_slice(out, buffer_slice(&converter.gaps));
    write_slice(out, buffer_slice(&converter.durations));
}

void exact_write_none(uint64_t streams, struct buffer *out)
{
    memset(buffer_room(out, 2 * streams), 0, 2 * streams);
    out->size += 2 * streams;
}

struct exact_record exact_read_record(struct input *input)
{
    struct exact_record record = {.gaps = read_slice(input)};
    record.durations = read_slice(input);
    return record;
}

struct exact_reader exact_reader_of(struct arena *arena, struct exact_record record)
{
    return (struct exact_reader){input_of(arena, record.gaps), input_of(arena, record.durations), {0}};
}

bool exact_next(struct exact_reader *reader, int depth, uint64_t *start, uint64_t *duration)
{
    if (reader->gaps.at == reader->gaps.end || depth >= EXACT_DEPTHS)
        return false;
    *start = reader->marks[depth] + read_unsigned(&reader->gaps);
    *duration = read_unsigned(&reader->durations);
    reader->marks[depth] = *start + *duration;
    reader->marks[depth + 1] = *start;
    return true;
}
