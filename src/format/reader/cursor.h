/* The inside of rondo_cursor. cursor.c walks the loops, decode_call.c and decode_cache.c decode the calls, and
 * call_times.c gives their times. */
#pragma once

#include "compress/loop_folding.h"
#include "format/edited_array.h"
#include "format/offset_prediction.h"
#include "format/reader/durations.h"

struct decoded {
    rondo_call call;
    struct decoded *next;
    struct buffer *items; /* by parameter */
    int64_t *end;         /* its entry in the offset predictors */
    rondo_arg args[];
};

/* A ring of a token's latest decoded calls, as long as the period of its parameters. Each call is reused one lap later,
 * and then only the `varying` parameters are decoded again. */
struct decode_cache {
    struct decoded *latest;
    uint64_t missing_calls; /* calls still to be added to the ring */
    uint32_t varying;
    bool has_varying_arrays, cannot_fail;
    bool may_vary_in_offset_only; /* the ring is one call with an offset, and nothing else depends on other calls */
    uint64_t varying_columns;     /* the columns of the varying parameters, except the offset's */
    uint64_t
        offset_only_calls; /* how many calls follow that differ only in the offset; their other values have been read */
    bool may_repeat;       /* the ring is one call, and nothing in it depends on other calls */
    uint16_t wait, interval; /* calls until the next search for repeats, and between the last two */
    uint64_t repeats;        /* how many identical calls follow; their values have been read */
};

/* A token or body of the selected stream, with a reader on each of its series. The walk makes it on first use. */
struct symbol_reader {
    size_t entity;
    const struct series *columns;
    struct series_reader *readers, *offsets;
    const struct function *function; /* NULL for a body */
    struct symbol_reader **symbols;  /* of a body */
    struct symbol_reader **single;   /* of a body: each symbol that is a token and always runs once, else NULL */
    size_t length;
    struct decode_cache cache;
    struct edited_array edited;
    struct name_rows *names[DESCRIPTOR_MOST_NAMES];
    bool skipped;
    int depth;
    struct gaps *gaps; /* made by the first draw */
    struct fixed_draw {
        size_t after;            /* 1 + the cursor's `previous` for which this draw is valid, or 0 */
        uint64_t *left;          /* the number of further calls for which it is valid */
        double brief, long_part; /* nanoseconds before scaling, and seconds */
    } fixed;
    bool has_durations;
    struct durations durations;
};

struct walk_frame {
    struct symbol_reader *loop;
    size_t next, length;
    uint64_t iterations_left;
};

struct rondo_cursor {
    struct view view;
    rondo_cursor *cache_owner; /* the cursor whose view owns the shared caches */
    bool active;
    struct vector streams; /* the streams that the last seek covers */
    size_t stream_index;
    char skipped_layer[16];
    bool *skipped;               /* by entity, if a layer is skipped */
    struct table symbol_readers; /* by entity; for a name, its rows */
    struct walk_frame frames[FOLD_DEEPEST + 1];
    size_t depth;
    struct walk_frame *frame; /* the innermost when the last run began, or the root's */
    struct symbol_reader *token;
    uint64_t repeats_left;
    size_t previous, latest; /* 1 + the last two tokens of depth 0 */
    uint64_t outer_calls;    /* the number of calls of depth 0 so far */
    const struct group *group;
    const struct pacing *pacing;
    const struct use *uses; /* view_uses() of the stream, once a token's files have been told apart */
    size_t use_count;
    struct stretches *brief; /* made by the first draw */
    uint64_t stretch_calls;  /* `scale` and `extra` apply to drawn gaps up to this many calls of depth 0 */
    double scale, extra;
    rondo_cursor *ahead; /* in the owner of the caches: a second cursor that reads ahead for a first draw */
    bool draws_means;    /* use mean gaps, for estimates of start times, where a draw would only add noise */
    struct exact_reader exact;
    bool has_exact;
    double exact_gap; /* seconds from the thread's last call of depth 0 */
    double exact_end;
    double clock[EXACT_DEPTHS + 1]; /* by depth: the estimated time that the thread has reached */
    struct edge_reader *edges;

    struct offset_predictors predictors;
    const rondo_call *timed; /* the call at the cursor, if it has exact times */
};

/* Opens a cursor that shares the other's caches. It must be closed first, and the two must not be used at the same
 * time. Returns NULL if memory is short. */
rondo_cursor *cursor_open_beside(rondo_cursor *other);

/* Returns the reader of a token, body or root of the selected stream. */
struct symbol_reader *cursor_symbol(rondo_cursor *cursor, size_t index);
/* Sets the times of the next call of a stream that has exact times. */
void cursor_read_times(rondo_cursor *cursor, rondo_call *call);
/* Sets token->durations. It may fail the arena. */
void cursor_find_durations(rondo_cursor *cursor, struct symbol_reader *token);

/* Returns the parameters that do not repeat every `calls` calls, and those that are decoded with them. */
uint32_t decode_varying_params(const struct function *function, const struct series *columns, uint64_t calls);
void decode_cache_open(struct decode_cache *cache, const struct function *function, const struct series *columns);
/* Adds a call, with no values yet, to the cache of cursor->token. */
struct decoded *decode_cache_add_call(rondo_cursor *cursor);
/* Decodes the next call of a cache with `may_repeat`, and counts how many identical calls follow. */
void decode_cache_find_repeats(rondo_cursor *cursor);
/* After a call from a cache with `may_vary_in_offset_only`, counts the next calls that differ only in the offset. */
void decode_cache_skip_constants(struct symbol_reader *token);

/* Moves to the next run of calls if that is a single call in the same loop, and returns whether it did. */
ALWAYS_INLINE bool cursor_next_single(rondo_cursor *cursor)
{
    struct walk_frame *frame = cursor->frame;
    size_t position = frame->next;
    bool wraps = position == frame->length;
    struct symbol_reader *token = frame->loop->single[wraps ? 0 : position];
    if (token == NULL || (wraps && frame->iterations_left <= 1))
        return false;
    frame->iterations_left -= wraps;
    frame->next = wraps ? 1 : position + 1;
    cursor->token = token;
    cursor->repeats_left = 1;
    return true;
}

ALWAYS_INLINE void cursor_take_from_run(rondo_cursor *cursor)
{
    cursor->repeats_left--;
    if (cursor->token->depth == 0) {
        cursor->previous = cursor->latest;
        cursor->latest = 1 + cursor->token->entity;
        cursor->outer_calls++;
    }
}

/* Moves to the selected stream's next call without reading its values. Returns false at the end. */
bool cursor_advance(rondo_cursor *cursor);
/* Decodes the parameters in the mask for the next call of cursor->token. Only an array can make this fail the arena. */
void cursor_decode(rondo_cursor *cursor, struct decoded *decoded, uint32_t params);
/* The same for the offset alone. */
ALWAYS_INLINE void cursor_decode_offset(const struct symbol_reader *token, struct decoded *decoded)
{
    int64_t offset = offset_decode(decoded->end, token->offsets, decoded->call.bytes);
    decoded->args[token->function->offset].value = offset;
    decoded->call.offset = offset < 0 ? -1 : offset;
}

/* Selects a stream and its timing group. */
void cursor_select(rondo_cursor *cursor, uint64_t stream);
/* Selects the next stream that the last seek covers. Returns false if there is none. */
bool cursor_next_stream(rondo_cursor *cursor);
/* Selects each of a rank's streams in turn, and leaves the cursor at the rank's end. Returns false on an error. */
bool cursor_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(rondo_cursor *, void *), void *context);
