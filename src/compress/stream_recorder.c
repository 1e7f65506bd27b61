#include "compress/stream_recorder.h"

#include "compress/name_patterns.h"

/* Past this many patterns, names are taken to be arbitrary text, so that they do not each make new tokens. */
enum { MOST_PATTERNS = 256 };

enum { SHIFT_AFTER_LONG = 2 };

bool stream_open(struct stream *stream)
{
    *stream = (struct stream){.pattern.arena = &stream->arena};
    if (!arena_open(&stream->arena, true))
        return false;
    _Static_assert(sizeof(struct stream_state) < 32768, "a new arena holds it without growing");
    stream->state = ARENA_NEW(&stream->arena, struct stream_state, 1);
    stream->state->nanoseconds_per_tick = 1;
    stream->state->long_gap = STREAM_LONG_GAP;
    fold_forget_cursor(&stream->state->fold);
    arena_header(&stream->arena)->root = arena_ref(&stream->arena, stream->state);
    return true;
}

void stream_close(struct stream *stream)
{
    arena_close(&stream->arena);
}

/* The indexes are not logged and may be wrong after the rollback, so nothing may be pushed again. */
static void mark_full(struct stream *stream)
{
    arena_rollback(&stream->arena);
    fold_forget_cursor(&stream->state->fold);
    stream->full = true;
}

/* Runs one change as a transaction. It is a function of its own so that only it pays for setjmp. */
static __attribute__((noinline)) bool transact(struct stream *stream, void (*change)(struct stream *, void *),
                                               void *data)
{
    jmp_buf jump;
    if (stream->full)
        return false;
    if (!ARENA_TRY(&stream->arena, jump)) {
        mark_full(stream);
        return false;
    }
    stream->transactions++;
    change(stream, data);
    arena_commit(&stream->arena);
    return true;
}

static struct text *find_text(struct stream *stream, enum entity_type type, struct slice bytes, uint64_t *key)
{
    *key = hash_bytes(bytes.data, bytes.size, type);
    for (ref found; (found = (ref)table_get(&stream->arena, &stream->state->texts, *key)) != 0;
         *key = table_next(*key)) {
        struct text *text = arena_at(&stream->arena, found);
        if (text->type == type && slice_equal((struct slice){text->bytes, text->size}, bytes))
            return text;
    }
    return NULL;
}

static struct text *intern(struct stream *stream, enum entity_type type, struct slice bytes)
{
    uint64_t key;
    struct text *text = find_text(stream, type, bytes, &key);
    if (text != NULL)
        return text;
    text = arena_array(&stream->arena, sizeof *text + bytes.size, 1);
    text->type = type;
    text->size = (uint32_t)bytes.size;
    if (bytes.size > 0)
        memcpy(text->bytes, bytes.data, bytes.size);
    table_put(&stream->arena, &stream->state->texts, key, arena_ref(&stream->arena, text));
    return text;
}

struct text_request {
    enum entity_type type;
    struct slice bytes;
    const struct token_traits *traits; /* for a token's key */
    struct text *text;
};

static void add_text(struct stream *stream, void *data)
{
    struct text_request *request = data;
    request->text = intern(stream, request->type, request->bytes);
    if (request->traits == NULL || request->text->owner != 0)
        return;
    struct token *token =
        arena_array(&stream->arena, sizeof *token + request->traits->column_count * sizeof(struct column), 1);
    memcpy(&token->key, request->bytes.data, sizeof token->key);
    token->traits = *request->traits;
    const struct name *name = arena_at(&stream->arena, token->key.names[0]);
    token->row_column = token->key.names[0] != 0 && name->column_count > 0 ? token->traits.row_column : 0;
    request->text->owner = arena_ref(&stream->arena, token);
}

ref stream_text(struct stream *stream, enum entity_type type, const void *bytes, size_t size)
{
    struct text_request request = {type, {bytes, size}, NULL, NULL};
    return transact(stream, add_text, &request) ? arena_ref(&stream->arena, request.text) : 0;
}

struct token *stream_token(struct stream *stream, const struct token_key *key, const struct token_traits *traits)
{
    struct text_request request = {ENTITY_TOKEN, {(const uint8_t *)key, sizeof *key}, traits, NULL};
    return transact(stream, add_text, &request) ? arena_at(&stream->arena, request.text->owner) : NULL;
}

struct name_request {
    struct stream *stream;
    struct slice text;
    struct column *column;
    struct name_row result;
    uint64_t hash; /* of its values */
};

static void append_to_name(void *data, int64_t value)
{
    struct name_request *request = data;
    if (!column_continue(request->column, value))
        column_append(&request->stream->arena, request->column, value, 1);
    request->column++;
    request->hash = hash_pair(request->hash, (uint64_t)value);
}

static struct slice pattern_of(struct stream *stream, struct slice text, bool as_text)
{
    stream->pattern.size = 0;
    name_pattern(text, as_text, &stream->pattern);
    return buffer_slice(&stream->pattern);
}

static void add_name(struct stream *stream, void *data)
{
    struct name_request *request = data;
    struct slice pattern = pattern_of(stream, request->text, false);
    uint64_t key;
    bool as_text = stream->state->name_count >= MOST_PATTERNS && find_text(stream, ENTITY_NAME, pattern, &key) == NULL;
    if (as_text)
        pattern = pattern_of(stream, request->text, true);
    struct text *text = intern(stream, ENTITY_NAME, pattern);
    if (text->owner == 0) {
        size_t columns = name_column_count(pattern);
        struct name *name = arena_array(&stream->arena, sizeof *name + columns * sizeof(struct column), 1);
        name->pattern = arena_ref(&stream->arena, text);
        name->column_count = (uint32_t)columns;
        text->owner = arena_ref(&stream->arena, name);
        stream->state->name_count++;
    }
    struct name *name = arena_at(&stream->arena, text->owner);
    request->column = name->columns;
    name_values(request->text, as_text, append_to_name, request);
    if (name->column_count > 0)
        row_hashes_add(&stream->arena, &name->hashes, name->rows, request->hash);
    request->result = (struct name_row){text->owner, (int64_t)name->rows++};
}

struct name_row stream_add_name(struct stream *stream, const char *name)
{
    struct name_request request = {stream, {(const uint8_t *)name, strnlen(name, NAME_LONGEST)}, NULL, {0, 0}, 1};
    return transact(stream, add_name, &request) ? request.result : (struct name_row){0, 0};
}

struct put_request {
    struct column *column;
    int64_t value;
};

static void put_value(struct stream *stream, void *data)
{
    const struct put_request *request = data;
    column_append(&stream->arena, request->column, request->value, 1);
}

void stream_put_unpredicted(struct stream *stream, struct column *column, int64_t value)
{
    if (!stream->full && column_follow(&stream->arena, column, value))
        arena_commit(&stream->arena);
    else
        transact(stream, put_value, &(struct put_request){column, value});
}

static void push_token(struct stream *stream, void *data)
{
    fold_push(&stream->arena, &stream->state->fold, *(const ref *)data);
}

void stream_push_unpredicted(struct stream *stream, ref token)
{
    if (!stream->full && fold_follow(&stream->arena, &stream->state->fold, token))
        arena_commit(&stream->arena);
    else if (!transact(stream, push_token, &token))
        stream->state->lost++;
}

void stream_push_early(struct stream *stream, const struct token *token)
{
    struct early_call *early = &stream->state->early[token->key.depth];
    if (!stream->full) {
        early->before = stream->state->order.calls;
        IN_ORDER();
        early->token = arena_ref(&stream->arena, token);
    }
    stream_push(stream, token);
}

/* A stream that filled up meanwhile lacks some of the values. */
void stream_finish_early(struct stream *stream, const struct token *token)
{
    IN_ORDER();
    if (!stream->full)
        stream->state->early[token->key.depth].token = 0;
}

bool stream_begin_streak(struct token *token, uint64_t moving)
{
    uint64_t items = token->traits.item_columns;
    for (uint64_t lengths = items >> 1 & ~items; lengths != 0; lengths &= lengths - 1)
        if (token->columns[__builtin_ctzll(lengths)].last != 0)
            return false;
    moving |= items;
    for (size_t c = 0; c < token->traits.column_count; c++)
        if (!(moving >> c & 1) && (token->columns[c].delta != 0 || token->columns[c].run == 0))
            return false;
    token->constant_columns = (((uint64_t)1 << token->traits.column_count) - 1) & ~moving;
    return true;
}

/* If the process dies in here, some runs are too long. That is harmless, since no call reads their last values. */
void stream_end_streak(struct token *token)
{
    for (uint64_t left = token->constant_columns; left != 0; left &= left - 1)
        token->columns[__builtin_ctzll(left)].run += token->repeats;
    IN_ORDER();
    token->repeats = 0;
    IN_ORDER();
}

struct column stream_whole_column(const struct token *token, size_t column)
{
    struct column whole = token->columns[column];
    whole.run += token->constant_columns >> column & 1 ? token->repeats : 0;
    return whole;
}

static void add_tally(struct stream *stream, void *data)
{
    *(struct keyed_tally **)data = ARENA_NEW(&stream->arena, struct keyed_tally, 1);
}

/* Keys past the first `most` share the key zero. */
struct keyed_tally *stream_find_tally(struct stream *stream, ref *list, uint32_t key, size_t most)
{
    struct keyed_tally *entry = NULL;
    for (size_t seen = 0; *list != 0; list = &entry->next) {
        entry = arena_at(&stream->arena, *list);
        if (entry->key == key)
            return entry;
        if (++seen == most)
            key = 0;
    }
    if (!transact(stream, add_tally, (void *)&entry))
        return &stream->state->discarded_times;
    entry->key = key;
    IN_ORDER();
    *list = arena_ref(&stream->arena, entry);
    return entry;
}

struct gap_request {
    struct keyed_tally *entry;
    uint64_t gap;
};

static void add_long_gaps(struct stream *stream, void *data)
{
    *(ref *)data = arena_ref(&stream->arena, ARENA_NEW(&stream->arena, struct long_gaps, 1));
}

static void add_long_gap(struct stream *stream, void *data)
{
    const struct gap_request *request = data;
    long_gaps_add(&stream->arena, arena_at(&stream->arena, request->entry->long_gaps),
                  tally_total(&request->entry->tally).count, request->gap);
}

uint64_t stream_classify_gap(struct stream *stream, struct keyed_tally *entry, uint64_t gap)
{
    bool is_long = gap > stream->state->long_gap >> entry->limit_shift &&
                   (entry->long_gaps != 0 || transact(stream, add_long_gaps, &entry->long_gaps)) &&
                   transact(stream, add_long_gap, &(struct gap_request){entry, gap});
    entry->limit_shift = is_long ? SHIFT_AFTER_LONG : 0;
    return is_long ? 0 : gap;
}

struct gaps_request {
    struct keyed_tally *entry;
    uint64_t count, ticks;
};

static void add_equal_long_gaps(struct stream *stream, void *data)
{
    const struct gaps_request *request = data;
    struct long_gaps *gaps = arena_at(&stream->arena, request->entry->long_gaps);
    uint64_t each = request->ticks / request->count;
    long_gaps_add(&stream->arena, gaps, tally_total(&request->entry->tally).count, each);
    column_append(&stream->arena, &gaps->levels, gaps->levels.last, request->count - 1);
    gaps->calls += request->count - 1;
    gaps->total += request->ticks - each;
}

void stream_add_gaps(struct stream *stream, struct keyed_tally *entry, uint64_t count, uint64_t ticks,
                     uint64_t long_ticks)
{
    if (long_ticks > 0 && (entry->long_gaps != 0 || transact(stream, add_long_gaps, &entry->long_gaps)))
        transact(stream, add_equal_long_gaps, &(struct gaps_request){entry, count, long_ticks});
    entry->limit_shift = long_ticks > 0 ? SHIFT_AFTER_LONG : 0;
    tally_add(&entry->tally, ticks / count);
    struct tally_bin *bin = &entry->tally.bins[entry->tally.bin_of_octave[octave_of(ticks / count)] - 1];
    *bin = (struct tally_bin){bin->count + count - 1, bin->sum + ticks - ticks / count};
}

static void grow_files(struct stream *stream, void *data)
{
    (void)data;
    file_table_grow(&stream->arena, &stream->state->files);
}

/* This needs no undo log. If the process dies in here, the last run's calls belong to no file, but never to two. */
void stream_change_row(struct stream *stream, const struct token *token, struct keyed_tally *entry, int64_t row)
{
    const struct name *name = arena_at(&stream->arena, token->key.names[0]);
    uint32_t file = row_hashes_get(&stream->arena, name->hashes, name->rows, (uint64_t)row);
    struct file_run *run = &entry->run;
    if (file == run->file) {
        run->not_row = ~row;
        return;
    }
    struct tally_bin total = tally_total(&entry->tally);
    struct file_time calls = {arena_ref(&stream->arena, entry), run->file, ~run->not_row,
                              .total = {total.count - run->before.count, total.sum - run->before.sum}};
    run->file = 0;
    IN_ORDER();
    run->not_row = ~row;
    run->before = total;
    IN_ORDER();
    run->file = file;
    while (calls.file != 0 && !file_table_add(&stream->arena, stream->state->files, &calls) &&
           transact(stream, grow_files, NULL))
        continue;
}

void stream_note_slow(struct stream_state *state, ref token, uint64_t start, uint64_t duration)
{
    struct stream_slow_call *slow = state->slow;
    size_t at = 0;
    for (; at + 1 < TIMING_SLOW_CALLS && slow[at + 1].duration < duration; at++)
        slow[at] = slow[at + 1];
    slow[at] = (struct stream_slow_call){token, start, duration};
}

struct usual_times stream_time_and_learn(struct stream *stream, struct token *token, uint64_t start, uint64_t end,
                                         uint64_t bytes, uint64_t longest)
{
    const struct stream_state *state = stream->state;
    start = larger(start, state->idle);
    uint64_t gap = start - state->idle, duration = larger(start, end) - start;
    struct tally *durations = &stream_durations(stream, token, bytes)->tally;
    struct keyed_tally *gaps = stream_gaps(stream, token);
    struct usual_times usual = {.previous = state->previous};
    stream_time(stream, token, start, end, bytes);
    if (gaps->limit_shift == 0)
        usual.gaps = tally_window_around(&gaps->tally, gap, state->long_gap);
    /* A call that may be among the slowest I/O calls must take the slow path. */
    usual.durations = tally_window_around(
        durations, duration,
        token->traits.activity == ACTIVITY_COMMUNICATION ? longest : smaller(longest, state->slow[0].duration));
    return usual;
}

void stream_add_edge(struct stream *stream, struct edge edge)
{
    struct stream_order *order = &stream->state->order;
    int64_t *last = &order->counts[(uint64_t)edge.stream_id % EDGE_PREDICTORS];
    stream_put(stream, &order->edge_columns[0], edge.at);
    stream_put(stream, &order->edge_columns[1], edge.stream_id);
    stream_put(stream, &order->edge_columns[2], wrapping_sub(edge.count, *last));
    stream_put(stream, &order->edge_columns[3], edge.lag);
    *last = edge.count;
    IN_ORDER();
    order->edges += !stream->full;
}

static void add_chunk(struct stream *stream, void *data)
{
    exact_make_room(&stream->arena, data);
}

void stream_log_time(struct stream *stream, int depth, uint64_t ticks)
{
    struct exact_log *log = &stream->state->times;
    if (LIKELY(exact_has_room(&stream->arena, log)) || transact(stream, add_chunk, log))
        exact_add(&stream->arena, log, depth, ticks);
}
