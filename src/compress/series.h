/* Reads a "series", a stored sequence of integers: in order, at any index, or summed, always without expanding it.
 *
 * A series is a first value, and operations that give the differences between the following values. It has no end:
 * after its last operation it stays at its last value. The caller knows how many values are real. docs/format.md
 * specifies it. */
#pragma once

#include "base/bytes.h"

/* The low two bits of an operation's head. */
enum series_kind { SERIES_STEP, SERIES_RUN, SERIES_REPEAT, SERIES_BLOCK };

enum { SERIES_ENDLESS = 0, SERIES_BLOCK_LIMIT = 4096, SERIES_DEPTH_LIMIT = 130 };

struct series_op {
    enum series_kind kind;
    bool plain;     /* the block holds offsets from `before`, not differences */
    uint8_t width;  /* of a block's codes */
    size_t back;    /* how many earlier operations a repeat plays */
    int64_t delta;  /* or a block's base */
    uint64_t scale; /* of a block's codes */
    struct slice bits;
    uint64_t start, length; /* the index of its first value, and the number of values (UINT64_MAX if endless) */
    int64_t before;         /* the value at start - 1 */
    int64_t sum_before;     /* of the values before start */
};

struct series {
    int64_t first;
    size_t count; /* of operations; the last one is endless */
    size_t depth;
    struct series_op *ops;
};

/* A stored series as its first value and the bytes after that. */
struct split_series {
    int64_t first;
    struct slice operations;
};

struct split_series series_split(struct arena *arena, struct slice bytes);
struct series series_parse_split(struct arena *arena, struct split_series split);
/* These read and write one stored operation, without its place in a series. */
struct series_op series_read_op(struct input *input);
void series_write_op(struct buffer *out, const struct series_op *op);
/* Steps over one stored series and returns its bytes. */
struct slice series_skip(struct input *input);
struct series series_parse(struct arena *arena, struct slice bytes);
/* Returns the stored form of the series that is `value` for ever. */
struct slice series_of_constant(struct arena *arena, int64_t value);

static inline bool series_is_constant(const struct series *series)
{
    return series->count == 1 && series->ops[0].delta == 0;
}

/* Returns the operation that gives the value at an index above 0. */
const struct series_op *series_op_at(const struct series *series, uint64_t index);
/* Moves an index within a repeat to the same place in the repeated operations, and returns the operation there. */
const struct series_op *series_op_inside(const struct series_op *repeat, uint64_t *index);
int64_t series_block_number(const struct series_op *op, uint64_t index);
/* Stores all values of a block, as if the value before it were `before`. */
void series_unpack_block(const struct series_op *op, int64_t before, int64_t *values);

int64_t series_at(const struct series *series, uint64_t index);
/* Returns the sum of the first `count` values. */
int64_t series_sum(const struct series *series, uint64_t count);
/* Finds the periodic end of a series: from index `*start` on, the differences repeat every `*period` values. */
void series_tail(const struct series *series, uint64_t *start, uint64_t *period);
/* Returns whether the first `count` values repeat every `period` values, or false if checking would take long. */
bool series_has_period(const struct series *series, uint64_t period, uint64_t count);

struct series_frame {
    size_t op;
    uint64_t end;
};

/* Reads the values in order. Set it up with series_read() or series_reader_of(), and then call series_next(). */
struct series_reader {
    int64_t value, delta;
    uint64_t left; /* how many more values have the difference `delta` */
    uint64_t index, in_block;
    uint64_t block_left; /* values left in the block, up to its last or the end of a repeat */
    int64_t number;      /* the latest number read from the block */
    const struct series_op *ops;
    size_t op, depth;
    struct series_frame *frames;
};

void series_read(struct arena *arena, const struct series *series, struct series_reader *reader);
/* Parses a stored series and returns a reader at its first value. */
struct series_reader series_reader_of(struct arena *arena, struct slice bytes);
void series_refill(struct series_reader *reader);

static inline int64_t series_peek(struct series_reader *reader)
{
    if (UNLIKELY(reader->left == 0))
        series_refill(reader);
    return wrapping_add(reader->value, reader->delta);
}

static inline int64_t series_next(struct series_reader *reader)
{
    reader->value = series_peek(reader);
    reader->left--;
    return reader->value;
}

/* Returns the index of the value that series_next() gives next. */
static inline uint64_t series_position(const struct series_reader *reader)
{
    return reader->index - reader->left;
}

/* Moves a reader of the series to a position above 0. */
void series_seek(const struct series *series, struct series_reader *reader, uint64_t position);

/* Returns how many more times the values read since `before` are known to follow. `before` is an earlier copy of the
 * reader, and `end_before` was its series_repeat_end() at that time. */
uint64_t series_rounds_ahead(const struct series_reader *before, uint64_t end_before,
                             const struct series_reader *reader);
/* Skips at most as many rounds as series_rounds_ahead() returned. */
void series_skip_rounds(const struct series_reader *before, struct series_reader *reader, uint64_t rounds);

/* Returns where the innermost repeat ends. A copy of a reader cannot tell that later, since it shares the frames. */
static inline uint64_t series_repeat_end(const struct series_reader *reader)
{
    return reader->frames[reader->depth].end;
}

/* Reads a run of up to `most` equal values, and returns how many. Their value is then in reader->value. */
uint64_t series_next_equal(struct series_reader *reader, uint64_t most);
