/* Keeps every call's start and duration, if exact timing is on. A recorder logs starts and ends in ticks as they
 * happen. The stored form has the gap before each call and its duration, in the order of the calls and in units of
 * EXACT_UNIT. */
#pragma once

#include "base/bytes.h"

enum { EXACT_UNIT = 100 /* nanoseconds */, EXACT_DEPTHS = 7, EXACT_CHUNK_BYTES = 16376 };

struct exact_chunk {
    ref next;
    uint32_t used;
    uint8_t bytes[EXACT_CHUNK_BYTES];
};

/* A zeroed log is empty. */
struct exact_log {
    ref first, last;
    uint64_t latest;
};

static inline bool exact_has_room(const struct arena *arena, const struct exact_log *log)
{
    return log->last != 0 &&
           ((const struct exact_chunk *)arena_at(arena, log->last))->used + VARINT_MAX <= EXACT_CHUNK_BYTES;
}

void exact_make_room(struct arena *arena, struct exact_log *log);

enum { EXACT_END = -1 };

/* Logs the start of a call of this depth, or with EXACT_END the end of the innermost one. There must be room. */
void exact_add(struct arena *arena, struct exact_log *log, int depth, uint64_t ticks);
/* Writes a stream's record. Tick 0 was `origin` nanoseconds into the job. */
void exact_write(const struct arena *image, const struct exact_log *log, double origin, double nanoseconds_per_tick,
                 struct buffer *out);
/* Writes the records of streams that have no times. */
void exact_write_none(uint64_t streams, struct buffer *out);

struct exact_record {
    struct slice gaps, durations;
};

struct exact_record exact_read_record(struct input *input);

struct exact_reader {
    struct input gaps, durations;
    uint64_t marks[EXACT_DEPTHS + 1]; /* by depth: where the next call's gap begins */
};

struct exact_reader exact_reader_of(struct arena *arena, struct exact_record record);
/* Reads the next call's times, in units of EXACT_UNIT. Returns false if the record has no more. */
bool exact_next(struct exact_reader *reader, int depth, uint64_t *start, uint64_t *duration);
