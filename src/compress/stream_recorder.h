/* The recorder of one thread: its tokens, their columns, their loops and their times, in one logged arena.
 *
 * A call is recorded by putting its values into its token's columns, then pushing the token. Each step is atomic in
 * the arena's image, and values whose token never follows are ignored, so an image always holds every call that was
 * pushed. A predicted call takes no lock and allocates nothing. When memory runs out the recorder keeps what it has
 * and counts the calls that it loses. */
#pragma once

#include "compress/calls_section.h"
#include "compress/loop_folding.h"
#include "compress/times/exact_times.h"
#include "compress/times/file_times.h"
#include "compress/times/long_gaps.h"
#include "compress/times/timing_section.h"

enum { STREAM_TOKEN_NAMES = 2, STREAM_SITE_FRAMES = 6, STREAM_DEPTHS = 6 };

/* Ticks: about 12 microseconds of a cycle counter. Recording a long gap takes a few thousandths of that. */
enum { STREAM_LONG_GAP = 1 << 15 };

enum activity { ACTIVITY_COMMUNICATION, ACTIVITY_METADATA, ACTIVITY_READ, ACTIVITY_WRITE };

/* Interned bytes: a function's descriptor, a module, a site's frames, a name pattern or a token's key. */
struct text {
    enum entity_type type;
    uint32_t size;
    ref owner; /* the name or token that it identifies */
    uint32_t padding;
    uint8_t bytes[];
};

struct site_frame {
    uint64_t module, offset;
};

struct name {
    ref pattern;
    uint32_t column_count;
    uint64_t rows;
    struct row_hashes hashes;
    struct column columns[];
};

/* One file name, as a token and its column refer to it. */
struct name_row {
    ref name;
    int64_t row;
};

struct token_key {
    ref function, site, names[STREAM_TOKEN_NAMES];
    uint32_t depth;
};

struct token_traits {
    uint32_t column_count;
    enum activity activity;
    uint64_t peer_columns; /* a bit for each column of ranks, stored as offsets from the place in `place_column` */
    uint32_t place_column;
    uint64_t number_arrays; /* a bit for each column of items whose lengths are in the column before */
    uint32_t file_column;   /* a slot, before the row of its name */
    uint32_t offset_column; /* the one before it says which calls need one */
    uint32_t row_column;    /* 1 + the one with the row of the first name, or 0 */
};

struct keyed_tally {
    ref next;
    uint32_t key;
    /* Of gaps. After a long one a shorter one counts as long too, or gaps near the limit would keep changing sides. */
    ref long_gaps;
    uint32_t limit_shift;
    struct file_run run; /* of durations */
    struct tally tally;
};

struct token {
    struct symbol symbol;
    struct token_key key;
    struct token_traits traits;
    ref gaps, durations;            /* lists of keyed tallies */
    ref by_size[8];                 /* the last of the durations for each remainder of a key */
    uint64_t first_start, last_end; /* of I/O calls */
    uint32_t row_column;            /* that of the traits, or 0 if its name pattern fits only one file */
    /* In a streak, the columns that have a bit in `still` are not told of calls that repeat their last value. */
    uint64_t still, repeats;
    struct {
        void *held;
        uint64_t news;
        int16_t wait, patience;
        bool is_watching;
    } echo; /* for whoever begins streaks */
    struct column columns[];
};

struct stream_slow_call {
    uint64_t token, start, duration;
};

/* A stream's place among the threads and processes that ran beside it, which are its actors. They count epochs
 * together: one more each time that one is born, which gives it its number, or has waited for another's end. */
struct stream_order {
    uint64_t calls;
    uint64_t start; /* in a process tree: microseconds into the job at which its program began */
    uint64_t stream_id, end_clock, edges;
    struct column edge_columns[EDGE_COLUMNS];
    int64_t counts[EDGE_PREDICTORS];
};

/* A token that is pushed ahead of its values. The push has happened if the stream has more calls than `before`. */
struct early_call {
    uint64_t before;
    ref token;
};

/* A function and a site as one word, which one store can put in the image. A token's key starts with the same. */
static inline uint64_t active_call_of(const struct token_key *key)
{
    return (uint64_t)key->site << 32 | key->function;
}

/* The root of the arena. Times are ticks since the process started. */
struct stream_state {
    uint64_t rank, thread, process, lost, skipped;
    bool timed, exact;
    enum stop stop; /* for whoever exports it to set */
    double nanoseconds_per_tick;
    uint64_t under_way[STREAM_DEPTHS]; /* the whereabouts of the calls that the thread is in, outermost first */
    _Atomic uint32_t hold;             /* a reader of the image asks the thread to begin no call */
    struct early_call early[STREAM_DEPTHS];
    struct name_row host;
    ref previous;                                    /* the last token of depth 0 */
    uint64_t idle;                                   /* since it ended, moved on by the tracer's own time */
    uint64_t overhead, unmeasured;                   /* that time so far, and what each gap still holds of it */
    uint64_t long_gap;                               /* above this, a gap is long */
    struct stream_slow_call slow[TIMING_SLOW_CALLS]; /* fastest first */
    struct fold fold;
    struct timeline timeline;
    struct stream_order order;
    struct exact_log times;
    struct keyed_tally unkept; /* takes the times that there was no memory for */
    struct table texts;
    uint32_t name_count;
    ref files; /* a struct file_table, once a token has gone from one file to another */
};

struct stream {
    struct arena arena;
    struct stream_state *state;
    struct buffer pattern;
    bool full;
    uint32_t transactions;
};

bool stream_open(struct stream *stream);
void stream_close(struct stream *stream);

/* These three return zero once the stream is full. */
ref stream_text(struct stream *stream, enum entity_type type, const void *bytes, size_t size);
struct name_row stream_add_name(struct stream *stream, const char *name);
struct token *stream_token(struct stream *stream, const struct token_key *key, const struct token_traits *traits);

void stream_put_unpredicted(struct stream *stream, struct column *column, int64_t value);
void stream_push_unpredicted(struct stream *stream, ref token);
struct keyed_tally *stream_find_tally(struct stream *stream, ref *list, uint32_t key, size_t most);
/* Before a gap that is long, or follows a long one, is tallied. Returns it if it is brief, and else 0. */
uint64_t stream_sort_gap(struct stream *stream, struct keyed_tally *entry, uint64_t gap);
/* Before a duration is tallied whose row is not that of the one before. */
void stream_change_row(struct stream *stream, const struct token *token, struct keyed_tally *entry, int64_t row);
void stream_note_slow(struct stream_state *state, ref token, uint64_t start, uint64_t duration);
void stream_add_edge(struct stream *stream, struct edge edge);
/* With exact timing: a call of this depth starts, or with EXACT_END the innermost one ends. */
void stream_log_time(struct stream *stream, int depth, uint64_t ticks);

ALWAYS_INLINE void stream_put(struct stream *stream, struct column *column, int64_t value)
{
    if (UNLIKELY(!column_continue(column, value)))
        stream_put_unpredicted(stream, column, value);
}

static inline void stream_push(struct stream *stream, const struct token *token)
{
    ref symbol = arena_ref(&stream->arena, token);
    IN_ORDER();
    if (UNLIKELY(!fold_continue(&stream->state->fold, symbol)))
        stream_push_unpredicted(stream, symbol);
    stream->state->order.calls++;
}

/* Pushes a token whose values are still to come, and says that they have. See unfinished_calls.h. */
void stream_push_early(struct stream *stream, const struct token *token);
void stream_settle_early(struct stream *stream, const struct token *token);

/* Begins a streak if the token's last two calls agreed in all columns but the `moving` ones. A call of the streak adds
 * one to token->repeats in place of putting the others. The streak must end before anything is put there again. */
bool stream_begin_streak(struct token *token, uint64_t moving);
void stream_end_streak(struct token *token);
/* A column with the repeats that it has not been told of. */
struct column stream_whole_column(const struct token *token, size_t column);

ALWAYS_INLINE struct keyed_tally *stream_durations(struct stream *stream, struct token *token, uint64_t bytes)
{
    uint32_t key = size_class_of(bytes);
    ref *last = &token->by_size[key % COUNT_OF(token->by_size)];
    struct keyed_tally *entry = arena_at(&stream->arena, *last);
    if (UNLIKELY(*last == 0 || entry->key != key)) {
        entry = stream_find_tally(stream, &token->durations, key, SIZE_CLASS_COUNT);
        *last = arena_ref(&stream->arena, entry);
    }
    return entry;
}

ALWAYS_INLINE struct keyed_tally *stream_gaps(struct stream *stream, struct token *token)
{
    struct keyed_tally *entry = arena_at(&stream->arena, token->gaps);
    if (UNLIKELY(token->gaps == 0 || entry->key != stream->state->previous))
        entry = stream_find_tally(stream, &token->gaps, stream->state->previous, GAP_PREDECESSORS);
    return entry;
}

/* Takes ticks that the tracer spent out of the next gap. */
ALWAYS_INLINE void stream_discount(struct stream_state *state, uint64_t ticks)
{
    state->idle += ticks;
    state->overhead += ticks;
}

/* Adds a call of depth 0 to the epoch in which it ended, but for the times that timeline_add() shares out. */
ALWAYS_INLINE void stream_count_in_bucket(struct stream_state *state, uint64_t *epoch, enum activity activity,
                                          uint64_t brief_gap, uint64_t end, uint64_t bytes)
{
    epoch[PACE_CALLS]++;
    epoch[PACE_GAPS] += brief_gap;
    state->idle = end;
    if (activity == ACTIVITY_COMMUNICATION)
        return;
    epoch[IO_CALLS]++;
    epoch[activity == ACTIVITY_READ ? BYTES_READ : BYTES_WRITTEN] += bytes;
}

ALWAYS_INLINE enum measure measure_of(enum activity activity)
{
    return activity == ACTIVITY_COMMUNICATION ? TIME_COMMUNICATING : TIME_IN_IO;
}

/* Times a call that was pushed. */
static inline void stream_time(struct stream *stream, struct token *token, uint64_t start, uint64_t end, uint64_t bytes)
{
    struct stream_state *state = stream->state;
    /* Counters of different cores can disagree a little. */
    start = token->key.depth == 0 ? larger(start, state->idle) : start;
    end = larger(start, end);
    if (UNLIKELY(token->last_end == 0))
        token->first_start = start;
    token->last_end = end;
    struct keyed_tally *durations = stream_durations(stream, token, bytes);
    if (token->row_column != 0 && UNLIKELY(~token->columns[token->row_column - 1].last != durations->run.not_row))
        stream_change_row(stream, token, durations, token->columns[token->row_column - 1].last);
    tally_add(&durations->tally, end - start);
    if (token->key.depth > 0)
        return;

    enum activity activity = token->traits.activity;
    struct keyed_tally *gaps = stream_gaps(stream, token);
    uint64_t gap = start - state->idle;
    uint64_t brief_gap =
        UNLIKELY(gap > state->long_gap || gaps->limit_shift != 0) ? stream_sort_gap(stream, gaps, gap) : gap;
    tally_add(&gaps->tally, gap);
    uint64_t *epoch = timeline_add(&state->timeline, measure_of(activity), state->idle, start, end);
    stream_count_in_bucket(state, epoch, activity, brief_gap, end, bytes);
    state->previous = arena_ref(&stream->arena, token);
    if (activity != ACTIVITY_COMMUNICATION && UNLIKELY(end - start > state->slow[0].duration))
        stream_note_slow(state, state->previous, start, end - start);
}

/* Times like those of a token's last call, which need only be added up. A zeroed one takes none. */
struct usual_times {
    struct tally_window gaps, durations;
    ref previous;
};

/* stream_time() for a call of depth 0. Until the token is timed in another way, the result holds for as many bytes
 * on the same file, and for calls that take up to `longest`. */
struct usual_times stream_time_anew(struct stream *stream, struct token *token, uint64_t start, uint64_t end,
                                    uint64_t bytes, uint64_t longest);

/* False, with nothing done, unless the times are the usual ones. */
ALWAYS_INLINE bool stream_time_as_usual(struct stream_state *state, const struct usual_times *usual,
                                        struct token *token, ref symbol, enum activity activity, uint64_t start,
                                        uint64_t end, uint64_t bytes)
{
    uint64_t gap = start - state->idle, duration = end - start;
    if (UNLIKELY(!window_holds(&usual->gaps, gap) || !window_holds(&usual->durations, duration) ||
                 usual->previous != state->previous || end >= state->timeline.until))
        return false;
    uint64_t *epoch = timeline_add(&state->timeline, measure_of(activity), state->idle, start, end);
    stream_count_in_bucket(state, epoch, activity, gap, end, bytes);
    window_add(&usual->gaps, gap);
    window_add(&usual->durations, duration);
    state->previous = symbol;
    if (activity != ACTIVITY_COMMUNICATION)
        token->last_end = end;
    return true;
}
