/* The state of a cursor, shared by the files that walk it, decode its calls and answer for its times. */
#pragma once

#include "compress/loop_folding.h"
#include "format/offset_prediction.h"
#include "format/reader/durations.h"

struct decoded {
    rondo_call call;
    struct decoded *next;
    struct buffer *items; /* by parameter */
    int64_t *end;         /* the predictor of its offset */
    rondo_arg args[];
};

/* A token's latest calls. Each serves again a lap later, when only the `live` parameters are read anew. */
struct ring {
    struct decoded *latest;
    uint64_t unmade;
    uint32_t live;
    bool has_live_arrays, cannot_fail;
    bool may_stand;          /* it is one call with an offset, and none of the rest depends on other calls */
    uint64_t live_columns;   /* but for the offset's */
    uint64_t standing;       /* so many calls that follow differ only in that, and their other values have been read */
    bool may_repeat;         /* it is one call, and none of it depends on other calls */
    uint16_t wait, patience; /* calls until the next look for repeats, and between the last two */
    uint64_t repeats;        /* so many calls that follow are the same, and have been read */
};

/* A token or body of the selected stream, with a reader on each of its series. Made when the walk first meets it. */
struct track {
    size_t entity;
    struct series_reader *readers, *offsets;
    const struct function *function; /* NULL for a body */
    struct track **symbols;          /* of a body */
    struct track **single;           /* of a body: each symbol that is a token and always runs once, else NULL */
    size_t length;
    struct ring ring;
    struct name_rows *names[SCHEMA_MOST_NAMES];
    bool skipped;
    int depth;
    struct gaps *gaps; /* made by the first draw */
    struct fixed_draw {
        size_t after;            /* 1 + the `previous` for which it holds, or 0 */
        uint64_t *left;          /* for so many more calls */
        double brief, long_part; /* nanoseconds before scaling, and seconds */
    } fixed;
    bool has_durations;
    struct durations durations;
};

struct walk_frame {
    struct track *loop;
    size_t next, length;
    uint64_t iterations_left;
};

struct rondo_cursor {
    struct view view;
    rondo_cursor *sharer; /* that has the view's */
    bool active;
    struct vector stretches; /* the streams that the last seek covers */
    size_t stretch;
    char skipped_layer[16];
    bool *skipped;       /* by entity, if a layer is skipped */
    struct table tracks; /* by entity; for a name, its rows */
    struct walk_frame frames[FOLD_DEEPEST + 1];
    size_t depth;
    struct walk_frame *frame; /* the innermost when the last run began, or the root's */
    struct track *token;
    uint64_t repeats_left;
    size_t previous, latest; /* 1 + the last two tokens of depth 0 */
    uint64_t outer_calls;    /* of depth 0 so far */
    const struct group *group;
    const struct pacing *pacing;
    const struct use *uses; /* of the stream, once the files of a token have been told apart */
    size_t use_count;
    struct stretches *brief; /* made by the first draw */
    uint64_t stretch_calls;  /* of depth 0, up to which a draw is scaled like this */
    double scale, extra;
    rondo_cursor *ahead; /* a sharer's: what first draws read ahead with */
    bool draws_means;    /* for estimates of when calls began, where a draw would only add noise */
    struct exact_reader exact;
    bool has_exact;
    double exact_gap; /* seconds from the thread's last call of depth 0 */
    double exact_end;
    double clock[EXACT_DEPTHS + 1]; /* by depth: the estimated time that the thread has reached */
    struct edge_reader *edges;

    struct offset_predictors predictors;
    const rondo_call *timed; /* the call at the cursor, if it has exact times */
};

/* A cursor that shares what the other learns of the trace. It must be closed first, and the two must not be used at
 * once. NULL without memory. */
rondo_cursor *cursor_open_beside(rondo_cursor *other);

void ring_open(struct ring *ring, const struct function *function, const struct series *columns);
/* Adds a call, with no values yet, to the ring of cursor->token. */
struct decoded *ring_grow(rondo_cursor *cursor);
/* Reads the next call of a ring that may repeat, and as many more as are the same. */
void ring_look_for_repeats(rondo_cursor *cursor);
/* After a call of a ring that may stand. */
void ring_stand(struct track *token);

/* Moves on to the next run if that is a single call in the same loop. */
ALWAYS_INLINE bool cursor_next_single(rondo_cursor *cursor)
{
    struct walk_frame *frame = cursor->frame;
    size_t position = frame->next;
    bool goes_round = position == frame->length;
    struct track *token = frame->loop->single[goes_round ? 0 : position];
    if (token == NULL || (goes_round && frame->iterations_left <= 1))
        return false;
    frame->iterations_left -= goes_round;
    frame->next = goes_round ? 1 : position + 1;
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

/* Moves to the selected stream's next call without reading its values. False at the end. */
bool cursor_advance(rondo_cursor *cursor);
/* Reads some parameters, a bit for each, of the next call of cursor->token. Only an array can make that fail. */
void cursor_decode(rondo_cursor *cursor, struct decoded *decoded, uint32_t params);
/* The same for the offset alone. */
ALWAYS_INLINE void cursor_decode_offset(const struct track *token, struct decoded *decoded)
{
    int64_t offset = offset_decode(decoded->end, token->offsets, decoded->call.bytes);
    decoded->args[token->function->offset].value = offset;
    decoded->call.offset = offset < 0 ? -1 : offset;
}

/* Selects a stream and its timing group. */
void cursor_select(rondo_cursor *cursor, uint64_t stream);
/* Selects the next stream that the last seek covers. False if there is none. */
bool cursor_next_stream(rondo_cursor *cursor);
/* Selects each of a rank's streams in turn, and leaves the cursor at the rank's end. False on an error. */
bool cursor_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(rondo_cursor *, void *), void *context);

struct zip;
/* Gives it the three strands of a token's bytes, and no keys. */
void zip_begin(struct zip *zip, struct view *view, size_t token);
