/* Decodes a trace's calls into Arrow columns for Python, one batch of rows at a time. */
#include "analyze/source/source_lines.h"
#include "base/command/string_table.h"
#include "binding.h"
#include "json_cache.h"
#include "model/events/events.h"
#include "model/events/regions.h"
#include "model/stored_form.h"

#include <math.h>
#include <stdlib.h>

/* clang-format off */
#define EVENT_COLUMNS(X) \
    X(rank, int64) X(thread, int32) X(depth, int32) X(layer, int32) X(call, int32) X(args, string) X(result, int64) \
    X(result_name, int32) X(errno, int32) X(file, int32) X(offset, int64) X(bytes, int64) X(notes, string) \
    X(unfinished, bool) X(start, double) X(seconds, double) X(site, int32) X(peer, int64) X(dataset, int32) \
    X(region, int32) X(program, int32)
/* clang-format on */
#define AS_ID(name, type) E_##name,
#define AS_COLUMN(name, type) {#name, #type},

enum event_column { EVENT_COLUMNS(AS_ID) EVENT_COLUMN_COUNT };

/* The columns that have a bit for each row: whether it has a value, or the value itself for `unfinished`. The bits of
 * eight rows are collected in one word, which has a byte for each of these columns. */
static const enum event_column BIT_COLUMNS[] = {E_result, E_result_name, E_errno, E_file,
                                                E_offset, E_bytes,       E_notes, E_unfinished};

/* These need what came before in the rank, and keep their own bits. */
static const enum event_column CONTEXT_COLUMNS[] = {E_peer, E_dataset, E_region, E_program};

struct builder {
    struct buffer values, present, text, dictionary;
    struct string_table words;
};

/* What is worked out once for a function. */
struct known_function {
    int32_t layer, name;
    bool has_plain_result; /* a result that is not negative is a number */
};

struct event_reader {
    struct analysis analysis;
    struct filter filter;
    options options;
    int64_t rank, last_rank;
    bool is_in_rank;
    struct events *events; /* NULL unless the trace has peers or datasets that are wanted */
    const rondo_event *event;
    struct regions regions;
    const char *region;
    bool needs_events;
    struct known_site {
        size_t batch; /* in whose dictionary it has this number */
        int32_t word;
    } * sites;
    struct arena words; /* the dictionaries of one batch */
    size_t most, rows;
    struct buffer bits; /* a word for every eight rows; see BIT_COLUMNS */
    uint32_t wanted;    /* a bit for each column */
    struct known_function *functions;
    struct json_cache cache;
    struct builder builders[EVENT_COLUMN_COUNT];
    /* The previous batch, which Python copies while this code fills the next. */
    struct builder earlier[EVENT_COLUMN_COUNT];
    struct batch_column columns[2][EVENT_COLUMN_COUNT + 1];
    size_t batches;
};

static const struct {
    const char *name, *type;
} COLUMNS[] = {EVENT_COLUMNS(AS_COLUMN)};

static bool wants(const struct event_reader *reader, enum event_column column)
{
    return reader->wanted >> column & 1;
}

static void choose_columns(struct event_reader *reader, const char *list)
{
    for (size_t i = 0; i < EVENT_COLUMN_COUNT; i++)
        reader->wanted |= (uint32_t)(list == NULL || is_among(COLUMNS[i].name, list)) << i;
}

static int in_order(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Numbers the layers or the functions alphabetically, because pandas sorts categories by their numbers. */
static void number_in_order(struct analysis *analysis, struct string_table *words, bool of_layers)
{
    size_t count = rondo_function_count(analysis->trace);
    const char **names = arena_array(&analysis->lasting, count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = of_layers ? analysis->facts[i].function->layer : analysis->facts[i].function->name;
    qsort((void *)names, count, sizeof *names, in_order);
    for (size_t i = 0; i < count; i++)
        string_table_add(words, names[i]);
}

static void open_reader(struct analysis *analysis, void *data)
{
    struct event_reader *reader = data;
    struct arena *arena = &analysis->lasting;
    const char *run = option_value(reader->options, "partition");
    char *end = NULL;
    options_apply(analysis, reader->options);
    choose_columns(reader, option_value(reader->options, "columns"));
    reader->rank = run == NULL ? -1 : strtol(run, &end, 10) - 1;
    reader->last_rank = run == NULL ? INT64_MAX : strtol(end, NULL, 10);
    reader->bits.arena = arena;
    if (!arena_open(&reader->words, false))
        arena_fail(arena, ARENA_NO_MEMORY);
    source_lines_prepare(analysis);
    reader->sites = ARENA_NEW(arena, struct known_site, rondo_index_count(analysis->trace) + 1);
    json_cache_open(&reader->cache, arena, analysis->trace);
    for (struct builder *builder = reader->builders; builder < reader->builders + EVENT_COLUMN_COUNT; builder++) {
        builder->values.arena = builder->present.arena = builder->text.arena = builder->dictionary.arena = arena;
        builder->words.arena = arena;
    }
    number_in_order(analysis, &reader->builders[E_layer].words, true);
    number_in_order(analysis, &reader->builders[E_call].words, false);
    memcpy(reader->earlier, reader->builders, sizeof reader->earlier);
    reader->functions = ARENA_NEW(arena, struct known_function, rondo_function_count(analysis->trace) + 1);
    for (size_t i = 0; i < rondo_function_count(analysis->trace); i++) {
        const rondo_function *function = rondo_function_at(analysis->trace, i);
        const struct param_layout *result =
            function->result_param < 0 ? NULL : &stored_layout(function)->params[function->result_param];
        const struct facts *facts = &analysis->facts[i];
        reader->needs_events |=
            (wants(reader, E_peer) && (facts->dest >= 0 || facts->source >= 0 || facts->root >= 0)) ||
            (wants(reader, E_dataset) && facts->dataset >= 0);
        reader->functions[i] = (struct known_function){
            (int32_t)string_table_add(&reader->builders[E_layer].words, function->layer)->index,
            (int32_t)string_table_add(&reader->builders[E_call].words, function->name)->index,
            result == NULL || (!result->is_array && result->kind->slot_prefix == NULL && result->kind->columns <= 1 &&
                               result->kind->coding != CODING_FLAGS && result->kind->coding != CODING_PATH)};
    }
}

#define SET(column, type, value) (((type *)reader->builders[E_##column].values.data)[row] = (value))

/* Returns a column's bit for the first of eight rows. The compiler resolves the search. */
ALWAYS_INLINE uint64_t bit_of(enum event_column column, bool value)
{
    size_t byte = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < COUNT_OF(BIT_COLUMNS); i++)
        byte = BIT_COLUMNS[i] == column ? i : byte;
    return (uint64_t)value << 8 * byte;
}

/* These three return the row's bit. */
ALWAYS_INLINE uint64_t set_number(struct event_reader *reader, enum event_column column, size_t row, bool is_present,
                                  int64_t value)
{
    ((int64_t *)reader->builders[column].values.data)[row] = is_present ? value : 0;
    return bit_of(column, is_present);
}

ALWAYS_INLINE uint64_t set_word(struct event_reader *reader, enum event_column column, size_t row, const char *text,
                                size_t hint)
{
    struct builder *builder = &reader->builders[column];
    ((int32_t *)builder->values.data)[row] =
        text == NULL ? 0 : (int32_t)string_table_add_cached(&builder->words, text, hint)->index;
    return bit_of(column, text != NULL);
}

ALWAYS_INLINE uint64_t end_notes(struct event_reader *reader, size_t row)
{
    struct builder *builder = &reader->builders[E_notes];
    int64_t *start = (int64_t *)builder->values.data + row;
    start[1] = (int64_t)builder->text.size;
    return bit_of(E_notes, start[1] > start[0]);
}

static uint64_t set_outcome(struct event_reader *reader, size_t row, const rondo_call *call)
{
    const rondo_function *function = call->function;
    int64_t result = value_or(call, function->result_param, 0), code;
    const char *name = NULL;
    if (UNLIKELY(call->failed || result < 0 || !reader->functions[function->index].has_plain_result))
        name = json_cache_value(&reader->cache, call, -1, &result);
    uint64_t bits = set_number(reader, E_result, row, name == NULL && !function->is_unfinished, result);
    bits |= set_word(reader, E_result_name, row, name, 0);
    name = NULL;
    if (UNLIKELY(call->failed && function->errno_param >= 0)) {
        name = json_cache_value(&reader->cache, call, function->errno_param, &code);
        name = name != NULL ? name : (const char *)reader->cache.text.data;
    }
    return bits | set_word(reader, E_errno, row, name, 0);
}

static void set_present(struct event_reader *reader, enum event_column column, size_t row)
{
    reader->builders[column].present.data[row / 8] |= (uint8_t)(1 << row % 8);
}

/* A row without a value keeps the 0 that begin_batch() gave it. */
static void set_context(struct event_reader *reader, size_t row, const rondo_call *call)
{
    struct known_site *site = &reader->sites[call->site->index];
    if (UNLIKELY(site->batch != reader->batches) && wants(reader, E_site)) {
        const char *text = source_lines_locate(&reader->analysis, call->site)->text;
        *site = (struct known_site){reader->batches,
                                    (int32_t)string_table_add(&reader->builders[E_site].words, text)->index};
    }
    SET(site, int32_t, site->word);
    if (wants(reader, E_program) && call->process != NULL) {
        set_word(reader, E_program, row, call->process->program, 0);
        set_present(reader, E_program, row);
    }
    if (reader->events != NULL && reader->event->peer >= 0) {
        SET(peer, int64_t, reader->event->peer);
        set_present(reader, E_peer, row);
    }
    if (reader->events != NULL && reader->event->dataset != NULL) {
        set_word(reader, E_dataset, row, reader->event->dataset, call->token);
        set_present(reader, E_dataset, row);
    }
    if (reader->region != NULL) {
        set_word(reader, E_region, row, reader->region, 0);
        set_present(reader, E_region, row);
    }
}

static void add_row(struct event_reader *reader, size_t row, const rondo_call *call)
{
    const rondo_function *function = call->function;
    struct known_function known = reader->functions[function->index];
    SET(rank, int64_t, call->rank);
    SET(thread, int32_t, call->thread);
    SET(depth, int32_t, call->depth);
    SET(layer, int32_t, known.layer);
    SET(call, int32_t, known.name);
    bool has_offset = function->moves_data && call->file != NULL && call->offset >= 0;
    uint64_t bits = bit_of(E_unfinished, function->is_unfinished);
    bits |= set_number(reader, E_offset, row, has_offset, call->offset);
    bits |= set_number(reader, E_bytes, row, function->moves_data, call->bytes);
    if (wants(reader, E_result) || wants(reader, E_result_name) || wants(reader, E_errno))
        bits |= set_outcome(reader, row, call);
    if (wants(reader, E_file))
        bits |= set_word(reader, E_file, row, call->file, call->token);
    if (wants(reader, E_args) || wants(reader, E_notes)) {
        json_cache_call(&reader->cache, call, &reader->builders[E_args].text, &reader->builders[E_notes].text);
        ((int64_t *)reader->builders[E_args].values.data)[row + 1] = (int64_t)reader->builders[E_args].text.size;
        bits |= end_notes(reader, row);
    }
    set_context(reader, row, call);
    ((uint64_t *)reader->bits.data)[row / 8] |= bits << row % 8;
}

/* Moves a column's bits from the reader's words to its own buffer. `present` stays empty if no value is missing. */
static void extract_bits(struct event_reader *reader, size_t byte)
{
    struct builder *builder = &reader->builders[BIT_COLUMNS[byte]];
    bool are_values = BIT_COLUMNS[byte] == E_unfinished;
    size_t size = (reader->rows + 7) / 8;
    uint8_t *out = buffer_room(are_values ? &builder->values : &builder->present, size), in_all = UINT8_MAX;
    for (size_t i = 0; i < size; i++) {
        out[i] = (uint8_t)(((const uint64_t *)reader->bits.data)[i] >> 8 * byte);
        in_all &= i < reader->rows / 8 ? out[i] : (uint8_t)(out[i] | UINT8_MAX << reader->rows % 8);
    }
    builder->present.size = are_values || in_all == UINT8_MAX ? 0 : size;
}

static void begin_batch(struct event_reader *reader)
{
    struct arena *arena = &reader->words;
    arena_reset(arena);
    size_t bit_bytes = (reader->most / 8 + 1) * sizeof(uint64_t);
    memset(buffer_room(&reader->bits, bit_bytes), 0, bit_bytes);
    for (enum event_column column = 0; column < EVENT_COLUMN_COUNT; column++) {
        struct builder *builder = &reader->builders[column];
        struct builder spare = reader->earlier[column];
        spare.words = builder->words;
        reader->earlier[column] = *builder;
        *builder = spare;
        builder->text.size = builder->dictionary.size = builder->present.size = 0;
        *(int64_t *)buffer_room(&builder->values, (reader->most + 1) * sizeof(int64_t)) = 0; /* a first text's start */
        if (column != E_layer && column != E_call)
            builder->words = (struct string_table){.arena = arena};
    }
    for (const enum event_column *column = CONTEXT_COLUMNS; column < CONTEXT_COLUMNS + COUNT_OF(CONTEXT_COLUMNS);
         column++) {
        struct builder *builder = &reader->builders[*column];
        memset(buffer_room(&builder->present, bit_bytes), 0, bit_bytes);
        if (wants(reader, *column))
            memset(builder->values.data, 0, reader->most * (*column == E_peer ? sizeof(int64_t) : sizeof(int32_t)));
    }
}

static void begin_rank(struct event_reader *reader)
{
    struct analysis *analysis = &reader->analysis;
    arena_reset(&analysis->arena);
    reader->regions = (struct regions){.path.arena = &analysis->arena};
    if (reader->needs_events)
        reader->events = events_open(analysis, reader->rank, wants(reader, E_peer) ? NEEDS_PEERS : 0);
    reader->is_in_rank = rondo_cursor_seek(analysis->cursor, reader->rank);
}

static const rondo_call *next_in_rank(struct event_reader *reader)
{
    const rondo_call *call = reader->events == NULL ? rondo_cursor_next(reader->analysis.cursor)
                             : (reader->event = events_step(reader->events)) != NULL ? reader->event->call
                                                                                     : NULL;
    if (call != NULL && wants(reader, E_region) &&
        regions_follow(&reader->regions, facts_of(&reader->analysis, call), call))
        reader->region = regions_are_open(&reader->regions) ? regions_path(&reader->regions) : NULL;
    return call;
}

static const rondo_call *next_call(struct event_reader *reader)
{
    struct analysis *analysis = &reader->analysis;
    const rondo_call *call = NULL;
    while (!reader->is_in_rank || (call = next_in_rank(reader)) == NULL) {
        analysis_check_cursor(analysis, analysis->cursor);
        reader->is_in_rank = false;
        if (reader->rank + 1 >= analysis->info->ranks || reader->rank >= reader->last_rank)
            return NULL;
        if (filter_admits_rank(analysis->filter, ++reader->rank))
            begin_rank(reader);
    }
    return call;
}

static struct batch_column finish_column(struct event_reader *reader, enum event_column column)
{
    struct builder *builder = &reader->builders[column];
    const char *type = COLUMNS[column].type;
    size_t rows = reader->rows, bit_bytes = (rows + 7) / 8;
    size_t size = strcmp(type, "bool") == 0 ? bit_bytes
                  : strcmp(type, "string") == 0
                      ? (rows + 1) * sizeof(int64_t)
                      : rows * (strcmp(type, "int32") == 0 ? sizeof(int32_t) : sizeof(int64_t));
    for (size_t i = 0; i < builder->words.words.count; i++)
        write_bytes(&builder->dictionary, string_table_at(&builder->words, i)->text,
                    strlen(string_table_at(&builder->words, i)->text) + 1);
    bool has_words = strcmp(type, "int32") == 0 && column != E_thread && column != E_depth;
    return (struct batch_column){COLUMNS[column].name,         has_words ? "words" : type,
                                 {builder->values.data, size}, buffer_slice(&builder->present),
                                 buffer_slice(&builder->text), buffer_slice(&builder->dictionary)};
}

static void fill_batch(struct analysis *analysis, void *data)
{
    struct event_reader *reader = data;
    bool is_timed = analysis->info->timed;
    jmp_buf jump;
    if (!ARENA_TRY(&reader->words, jump))
        arena_fail(&analysis->lasting, ARENA_NO_MEMORY);
    begin_batch(reader);
    size_t row = 0;
    for (const rondo_call *call; row < reader->most && (call = next_call(reader)) != NULL;) {
        /* An estimated start builds on that of the previous call, so it is needed for calls that the filter drops too.
         */
        SET(start, double, is_timed &&wants(reader, E_start) ? rondo_cursor_start(analysis->cursor) : NAN);
        if (!analysis_admits(analysis, call))
            continue;
        SET(seconds, double, is_timed &&wants(reader, E_seconds) ? rondo_cursor_seconds(analysis->cursor) : NAN);
        add_row(reader, row++, call);
    }
    reader->rows = row;
    for (size_t i = 0; i < COUNT_OF(BIT_COLUMNS); i++)
        extract_bits(reader, i);
    for (size_t i = 0; i < COUNT_OF(CONTEXT_COLUMNS); i++)
        reader->builders[CONTEXT_COLUMNS[i]].present.size = (row + 7) / 8;
    struct batch_column *next = reader->columns[reader->batches % 2];
    for (enum event_column column = 0; column < EVENT_COLUMN_COUNT; column++)
        if (wants(reader, column))
            *next++ = finish_column(reader, column);
}

struct event_reader *binding_open_events(const rondo_trace *trace, options options, rondo_error *error)
{
    struct event_reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL) {
        set_error(error, "%s", ARENA_NO_MEMORY);
        return NULL;
    }
    reader->analysis = (struct analysis){trace, error, .filter = &reader->filter};
    reader->options = options;
    if (analysis_try(&reader->analysis, open_reader, reader))
        return reader;
    binding_close_events(reader);
    return NULL;
}

int64_t binding_next_events(struct event_reader *reader, size_t most, const struct batch_column **columns)
{
    reader->most = most;
    *columns = reader->columns[++reader->batches % 2];
    return analysis_try(&reader->analysis, fill_batch, reader) ? (int64_t)reader->rows : -1;
}

void binding_close_events(struct event_reader *reader)
{
    analysis_close(&reader->analysis);
    arena_close(&reader->words);
    filter_free(&reader->filter);
    free(reader);
}
