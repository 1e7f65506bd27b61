/* Records the calls of one thread: its tokens, their columns, their loops and their times, all in one logged arena.
 *
 * To record a call, get its token from stream_token(), give each value to its column with stream_put(), and then call
 * stream_push() and stream_time(). Each step changes the arena's image atomically, and values whose token never follows
 * are ignored, so an image always holds every call that was pushed. A predicted call takes no lock and allocates
 * nothing. When memory runs out the recorder is "full": it keeps what it has, and counts the calls that it loses. */
#pragma once

#include "compress/calls_section.h"
#include "compress/loop_folding.h"
#include "compress/times/exact_times.h"
#include "compress/times/file_times.h"
#include "compress/times/long_gaps.h"
#include "compress/times/timing_section.h"

enum { STREAM_TOKEN_NAMES = 2, STREAM_SITE_FRAMES = 6, STREAM_DEPTHS = 6 };

/* In ticks: about 12 microseconds of a cycle counter. Recording a long gap takes a few thousandths of that. */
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

/* One file name: the pattern that a token refers to, and the row that the token's column holds. */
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
    uint64_t item_columns;  /* a bit for each column of an array but its first, in which calls may store nothing */
    uint32_t file_column;   /* holds a slot; the next column holds the row of the file's name */
    uint32_t offset_column; /* the column before it says which calls store an offset */
    uint32_t row_column;    /* 1 + the column with the row of the first name, or 0 */
};

/* An entry in a token's list of gaps, keyed by the previous token, or of durations, keyed by the size class. */
struct keyed_tally {
    ref next;
    uint32_t key;
    /* For gaps. A long gap lowers the limit, or else gaps near it would keep changing between long and brief. */
    ref long_gaps;
    uint32_t limit_shift;
    struct file_run run; /* for durations */
    struct tally tally;
};

struct token {
    struct symbol symbol;
    struct token_key key;
    struct token_traits traits;
    ref gaps, durations;            /* lists of keyed tallies */
    ref by_size[8];                 /* a cache of the durations' tallies, indexed by the key modulo 8 */
    uint64_t first_start, last_end; /* of I/O calls */
    uint32_t row_column;            /* as in the traits, or 0 if the name pattern fits only one file */
    /* During a streak, `repeats` counts calls that have not yet been added to the columns in `constant_columns`. */
    uint64_t constant_columns, repeats;
    struct {
        void *held;
        uint64_t news;
        int16_t wait, patience;
        bool is_watching;
    } repeat; /* private to the tracer's repeat path, which begins the streaks */
    struct {
        int32_t countdown;
        uint16_t own, duration;
    } estimates;      /* private to the tracer's known_calls.h */
    void *attachment; /* what the recorder's user keeps for the token; not read from an image */
    struct column columns[];
};

struct stream_slow_call {
    uint64_t token, start, duration;
};

/* A stream's order relative to the threads and processes that ran with it. They share a logical clock, which rises when
 * a stream starts, giving it its stream id, and when a stream has waited for another to end. */
struct stream_order {
    uint64_t calls;
    uint64_t start; /* in a process tree: microseconds into the job at which its program began */
    uint64_t stream_id, end_clock, edges;
    struct column edge_columns[EDGE_COLUMNS];
    int64_t counts[EDGE_PREDICTORS];
};

/* A token pushed before its values are known. The push has happened if the stream has more calls than `before`. */
struct early_call {
    uint64_t before;
    ref token;
};

/* Packs a function and a call site into one word, so that one store changes the image. A token's key starts alike. */
static inline uint64_t active_call_of(const struct token_key *key)
{
    return (uint64_t)key->site << 32 | key->function;
}

/* The root of the arena. Times are ticks since the process started. */
struct stream_state {
    uint64_t rank, thread, process, lost, skipped;
    bool timed, exact;
    enum stop stop; /* the caller of the export sets this */
    double nanoseconds_per_tick;
    uint64_t active_calls[STREAM_DEPTHS]; /* active_call_of() for the calls that the thread is in, outermost first */
    _Atomic uint32_t hold;                /* a reader of the image asks the thread to begin no call */
    struct early_call early[STREAM_DEPTHS];
    struct name_row host;
    ref previous;                  /* the last token of depth 0 */
    uint64_t idle;                 /* when that call ended, plus the tracer's own time since then */
    uint64_t overhead, unmeasured; /* the tracer's time so far, and how much of it each gap still includes */
    uint64_t long_gap;             /* above this, a gap is long */
    struct stream_slow_call slow[TIMING_SLOW_CALLS]; /* fastest first */
    struct fold fold;
    struct timeline timeline;
    struct stream_order order;
    struct exact_log times;
    struct keyed_tally discarded_times; /* takes the times that there was no memory for */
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

/* These three intern their argument. They return zero once the stream is full. */
ref stream_text(struct stream *stream, enum entity_type type, const void *bytes, size_t size);
struct name_row stream_add_name(struct stream *stream, const char *name);
struct token *stream_token(struct stream *stream, const struct token_key *key, const struct token_traits *traits);

/* The slow paths of the inline functions below. */
void stream_put_unpredicted(struct stream *stream, struct column *column, int64_t value);
void stream_push_unpredicted(struct stream *stream, ref token);
struct keyed_tally *stream_find_tally(struct stream *stream, ref *list, uint32_t key, size_t most);
/* Call this before tallying a gap that is long or follows a long gap. Returns the gap if it is brief, or else 0. */
uint64_t stream_classify_gap(struct stream *stream, struct keyed_tally *entry, uint64_t gap);
/* Tallies `count` equal gaps at once. Both times are sums over them: all their ticks, and the part that is long. */
void stream_add_gaps(struct stream *stream, struct keyed_tally *entry, uint64_t count, uint64_t ticks,
                     uint64_t long_ticks);
/* Call this before tallying a duration whose name row differs from the previous call's. */
void stream_change_row(struct stream *stream, const struct token *token, struct keyed_tally *entry, int64_t row);
void stream_note_slow(struct stream_state *state, ref token, uint64_t start, uint64_t duration);
void stream_add_edge(struct stream *stream, struct edge edge);
/* Logs an exact time: a call of this depth starts or, with EXACT_END, the innermost call ends. */
void stream_log_time(struct stream *stream, int depth, uint64_t ticks);

ALWAYS_INLINE void stream_put(struct stream *stream, struct column *column, int64_t value)
{
    if (UNLIKELY(!column_continue(column, value)))
        stream_put_unpredicted(stream, column, value);
}

ALWAYS_INLINE void stream_push(struct stream *stream, const struct token *token)
{
    ref symbol = arena_ref(&stream->arena, token);
    IN_ORDER();
    if (UNLIKELY(!fold_continue(&stream->state->fold, symbol)))
        stream_push_unpredicted(stream, symbol);
    stream->state->order.calls++;
}

/* The first pushes a token whose values will come later, and the second says that they came. See unfinished_calls.h. */
void stream_push_early(struct stream *stream, const struct token *token);
void stream_finish_early(struct stream *stream, const struct token *token);

/* A streak is a run of a token's calls that differ only in the `moving` columns. This begins one if the last two calls
 * agreed in all other columns and had no items in arrays. Each call of a streak adds 1 to token->repeats in place of
 * putting those other values. The streak must end before anything is put in those columns again. */
bool stream_begin_streak(struct token *token, uint64_t moving);
void stream_end_streak(struct token *token);
/* Returns a copy of a column that includes the calls of the current streak. */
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
    ref previous = stream->state->previous;
    if (LIKELY(token->gaps != 0)) {
        if (entry->key == previous)
            return entry;
        struct keyed_tally *second = arena_at(&stream->arena, entry->next);
        if (LIKELY(entry->next != 0 && second->key == previous))
            return second;
    }
    return stream_find_tally(stream, &token->gaps, previous, GAP_PREDECESSORS);
}

/* Subtracts ticks that the tracer spent from the next gap. */
ALWAYS_INLINE void stream_add_overhead(struct stream_state *state, uint64_t ticks)
{
    state->idle += ticks;
    state->overhead += ticks;
}

/* Counts a call of depth 0 in the time bucket in which it ended. timeline_add() adds its times. */
ALWAYS_INLINE void stream_count_in_bucket(struct stream_state *state, uint64_t *bucket, enum activity activity,
                                          uint64_t brief_gap, uint64_t end, uint64_t bytes)
{
    bucket[PACE_CALLS]++;
    bucket[PACE_GAPS] += brief_gap;
    state->idle = end;
    if (activity == ACTIVITY_COMMUNICATION)
        return;
    bucket[IO_CALLS]++;
    bucket[activity == ACTIVITY_READ ? BYTES_READ : BYTES_WRITTEN] += bytes;
}

ALWAYS_INLINE enum measure measure_of(enum activity activity)
{
    return activity == ACTIVITY_COMMUNICATION ? TIME_COMMUNICATING : TIME_IN_IO;
}

/* The part of stream_time() that only a call of depth 0 has. Returns whether the usual times may have changed. */
ALWAYS_INLINE bool stream_time_gap(struct stream *stream, struct token *token, enum activity activity, uint64_t start,
                                   uint64_t end, uint64_t bytes)
{
    struct stream_state *state = stream->state;
    struct keyed_tally *gaps = stream_gaps(stream, token);
    uint64_t idle = state->idle, gap = start - idle;
    bool may_be_long = gap > state->long_gap || gaps->limit_shift != 0;
    uint64_t brief_gap = UNLIKELY(may_be_long) ? stream_classify_gap(stream, gaps, gap) : gap;
    bool has_opened = tally_add(&gaps->tally, gap);
    uint64_t *bucket = timeline_add(&state->timeline, measure_of(activity), idle, start, end);
    stream_count_in_bucket(state, bucket, activity, brief_gap, end, bytes);
    state->previous = arena_ref(&stream->arena, token);
    return may_be_long || has_opened;
}

/* A shorter stream_time() for an MPI call of depth 0. Up to `own` ticks of the gap before it were the tracer's.
 * Returns whether the token's usual times may have changed. */
ALWAYS_INLINE bool stream_time_message(struct stream *stream, struct token *token, uint64_t start, uint64_t end,
                                       uint64_t bytes, uint64_t own)
{
    struct stream_state *state = stream->state;
    start = UNLIKELY((int64_t)(start - state->idle) < 0) ? state->idle : start;
    end = UNLIKELY((int64_t)(end - start) < 0) ? start : end;
    stream_add_overhead(state, smaller(own, start - state->idle));
    bool has_opened = tally_add(&stream_durations(stream, token, bytes)->tally, end - start);
    return stream_time_gap(stream, token, ACTIVITY_COMMUNICATION, start, end, bytes) || has_opened;
}

/* Records the times of a call that has been pushed. */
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
    stream_time_gap(stream, token, activity, start, end, bytes);
    if (activity != ACTIVITY_COMMUNICATION && UNLIKELY(end - start > state->slow[0].duration))
        stream_note_slow(state, state->previous, start, end - start);
}

/* The times near those of a token's last call, which need only be added to a sum. A zeroed struct matches none. */
struct usual_times {
    struct tally_window gaps, durations;
    ref previous;
};

/* Does stream_time() for a call of depth 0, and returns the usual times. They hold for calls with as many bytes on the
 * same file that take up to `longest`, until the token is timed in another way. */
struct usual_times stream_time_and_learn(struct stream *stream, struct token *token, uint64_t start, uint64_t end,
                                         uint64_t bytes, uint64_t longest);

/* Records a call's times if they are the usual ones. Otherwise it does nothing and returns false. */
ALWAYS_INLINE bool stream_time_as_usual(struct stream_state *state, const struct usual_times *usual,
                                        struct token *token, ref symbol, enum activity activity, uint64_t start,
                                        uint64_t end, uint64_t bytes)
{
    uint64_t gap = start - state->idle, duration = end - start;
    if (UNLIKELY(!window_holds(&usual->gaps, gap) || !window_holds(&usual->durations, duration) ||
                 usual->previous != state->previous || end >= state->timeline.until))
        return false;
    uint64_t *bucket = timeline_add(&state->timeline, measure_of(activity), state->idle, start, end);
    stream_count_in_bucket(state, bucket, activity, gap, end, bytes);
    window_add(&usual->gaps, gap);
    window_add(&usual->durations, duration);
    state->previous = symbol;
    if (activity != ACTIVITY_COMMUNICATION)
        token->last_end = end;
    return true;
}
