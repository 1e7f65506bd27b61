#include "model/writer/trace_writer.h"

#include "compress/times/minor_timers.h"
#include "compress/trace_notes.h"
#include "format/edited_array.h"
#include "format/secret_masking.h"
#include "format/text_phrases.h"
#include "format/token_traits.h"
#include "model/writer/save_trace.h"

/* Ticks are so fine that a mean duration of a few nanoseconds still adds up to the right total. */
enum { TICKS_PER_NANOSECOND = 16, LONG_GAP_NANOSECONDS = 12000 };

static void release(void *data)
{
    struct writer *writer = data;
    if (writer->is_open)
        stream_close(&writer->stream);
    blob_free(bundle_merger_finish(&writer->pile));
}

static _Noreturn void fail_for_memory(struct writer *writer)
{
    analysis_fail(writer->analysis, "out of memory");
}

void writer_open(struct writer *writer)
{
    analysis_defer(writer->analysis, release, writer);
}

static struct name_row row_of(struct writer *writer, const char *name, size_t hint)
{
    struct name_row *row = ITEM_OF(string_table_add_cached(&writer->names, name, hint), struct name_row);
    if (UNLIKELY(row->name == 0))
        *row = stream_add_name(&writer->stream, writer->rename == NULL ? name : writer->rename(writer->context, name));
    return *row;
}

struct stream_state *writer_begin(struct writer *writer, int64_t rank, int thread, const char *host, double origin)
{
    writer->names = STRING_TABLE_OF(&writer->analysis->arena, struct name_row);
    writer->predictors = (struct offset_predictors){0};
    memset(writer->sizes, 0, sizeof writer->sizes);
    writer->open_calls = 0;
    writer->origin = origin;
    writer->is_open = stream_open(&writer->stream);
    if (!writer->is_open)
        fail_for_memory(writer);
    struct stream_state *state = writer->stream.state;
    state->rank = (uint64_t)rank;
    state->thread = (uint64_t)thread;
    state->timed = writer->is_timed;
    state->exact = writer->is_exact;
    state->nanoseconds_per_tick = 1.0 / TICKS_PER_NANOSECOND;
    state->long_gap = (uint64_t)LONG_GAP_NANOSECONDS * TICKS_PER_NANOSECOND;
    if (host != NULL && host[0] != '\0')
        state->host = row_of(writer, host, 0);
    return state;
}

static void end_calls(struct writer *writer, size_t depth)
{
    while (writer->open_calls > depth)
        stream_log_time(&writer->stream, EXACT_END, writer->open_ends[--writer->open_calls]);
}

void writer_end(struct writer *writer)
{
    end_calls(writer, 0);
    if (writer->stream.full)
        fail_for_memory(writer);
    struct job_clock clock = {writer->origin * 1e9, writer->job_seconds * 1e9, writer->ranks, 0};
    bundle_merger_add(&writer->pile, bundle_of_stream(&writer->stream.arena, clock));
    stream_close(&writer->stream);
    writer->is_open = false;
}

/* The command may come from a log, or from a tracer that masked nothing. */
static struct job with_secrets_masked(struct analysis *analysis, struct job job)
{
    char *command = arena_string(&analysis->lasting, job.command, strlen(job.command));
    secrets_mask(command, strlen(command), false);
    job.command = command;
    return job;
}

/* Frees the file. */
static size_t save_file(struct analysis *analysis, struct blob file, const char *path)
{
    if (file.data == NULL)
        analysis_fail(analysis, "out of memory");
    bool is_placed = save_trace(path, file, true, analysis->error);
    blob_free(file);
    analysis_require(analysis, is_placed);
    return file.size;
}

static struct blob encode_file(struct writer *writer, const struct job *job)
{
    struct job masked = with_secrets_masked(writer->analysis, *job);
    struct blob streams = bundle_with_notes(bundle_merger_finish(&writer->pile), writer->notes);
    streams = bundle_with_processes(streams, writer->processes);
    struct blob file = container_encode(&masked, streams);
    blob_free(streams);
    return file;
}

size_t writer_save(struct writer *writer, const struct job *job, const char *path)
{
    return save_file(writer->analysis, encode_file(writer, job), path);
}

struct slice writer_keep(struct writer *writer, const struct job *job, struct arena *arena)
{
    struct blob file = encode_file(writer, job);
    if (file.data == NULL)
        fail_for_memory(writer);
    struct slice kept = slice_copy(arena, blob_slice(file));
    blob_free(file);
    return kept;
}

size_t writer_save_sections(struct analysis *analysis, const struct job *job, struct contents *contents,
                            struct slice notes, const char *path)
{
    section_add_notes(&analysis->lasting, &contents->calls, notes);
    struct job masked = with_secrets_masked(analysis, *job);
    struct buffer calls = {.arena = &analysis->lasting}, timing = {.arena = &analysis->lasting};
    calls_section_write(&contents->calls, true, &calls);
    minor_timers_extract(&analysis->lasting, &contents->timing, &contents->calls);
    timing_write(&contents->timing, true, &timing);
    struct stored_contents stored = {buffer_slice(&calls), buffer_slice(&timing), contents->exact, contents->processes};
    return save_file(analysis, container_encode_contents(&masked, stored), path);
}

static ref add_site(struct writer *writer, const rondo_site *site)
{
    size_t count = site == NULL ? 0 : site->frame_count;
    struct site_frame *frames = ARENA_NEW(&writer->analysis->arena, struct site_frame, count + 1);
    for (size_t i = 0; i < count; i++) {
        const rondo_module *module = site->frames[i].module;
        const char *path = writer->rename == NULL ? module->path : writer->rename(writer->context, module->path);
        struct buffer bytes = {.arena = &writer->analysis->arena};
        write_bytes(&bytes, path, strlen(path) + 1);
        write_bytes(&bytes, module->build_id, writer->rename == NULL ? module->build_id_size : 0);
        frames[i] = (struct site_frame){stream_text(&writer->stream, ENTITY_MODULE, bytes.data, bytes.size),
                                        site->frames[i].offset};
    }
    return stream_text(&writer->stream, ENTITY_SITE, frames, count * sizeof *frames);
}

struct call_template writer_template(struct writer *writer, struct slice descriptor, const struct layout *layout,
                                     const rondo_site *site)
{
    return (struct call_template){
        layout,
        {.function = stream_text(&writer->stream, ENTITY_FUNCTION, descriptor.data, descriptor.size),
         .site = add_site(writer, site)},
        NULL,
        layout_find(layout, CODING_PLACE),
        layout_find(layout, CODING_OPEN_FILE),
        slice_equal(layout->role, slice_of_string("close"))};
}

static bool is_name(const struct param_layout *param)
{
    return !param->is_array && param_takes_name(param);
}

static void choose_token(struct writer *writer, struct call_template *template, const rondo_call *call, size_t depth,
                         int64_t *rows)
{
    bool is_same = template->token != NULL && template->key.depth == depth;
    for (size_t i = 0, n = 0; n < template->layout->name_count && i < template->layout->param_count; i++) {
        if (!is_name(&template->layout->params[i]))
            continue;
        struct name_row row = row_of(writer, call->args[i].text != NULL ? call->args[i].text : "", call->token + n);
        is_same &= template->key.names[n] == row.name;
        template->key.names[n] = row.name;
        rows[n++] = row.row;
    }
    if (LIKELY(is_same))
        return;
    struct token_traits traits = token_traits_of(template->layout);
    template->key.depth = (uint32_t)depth;
    template->token = stream_token(&writer->stream, &template->key, &traits);
    if (template->token == NULL)
        fail_for_memory(writer);
}

static void put_array(struct stream *stream, struct column *columns, const struct kind *kind, const rondo_arg *arg)
{
    int64_t length = arg->value;
    if (kind->coding == CODING_TEXT && length > 0) {
        length = 0;
        for (struct slice text = {(const uint8_t *)arg->text, (size_t)arg->value}; text.size > 0; length++)
            stream_put(stream, columns + 1, text_take_item(&text));
    }
    stream_put(stream, columns, length);
    for (int64_t i = 0; kind->coding != CODING_TEXT && i < length; i++)
        for (size_t w = 0; w < kind->columns; w++)
            stream_put(stream, columns + 1 + w, arg->items[(size_t)i * kind->columns + w]);
}

static void put_edited(struct writer *writer, struct token *token, struct column *columns, const rondo_arg *arg)
{
    struct arena *arena = &writer->analysis->arena;
    if (token->attachment == NULL)
        token->attachment = ARENA_NEW(arena, struct edited_array, 1);
    edited_reserve(arena, token->attachment, arg->value < 0 ? 0 : (size_t)arg->value);
    edited_encode(token->attachment, &writer->stream, columns, arg->items, arg->value);
}

static void put_completions(struct stream *stream, const struct call_template *template, const rondo_arg *args)
{
    const struct param_layout *param = &template->layout->params[template->layout->completions];
    const rondo_arg *arg = &args[template->layout->completions];
    struct column *columns = &template->token->columns[param->column];
    struct edited_array *array = template->token->attachment;
    stream_put(stream, columns++, arg->value);
    for (int64_t row = 0; row < arg->value; row++) {
        const int64_t *items = arg->items + (size_t)row * param->kind->columns;
        int64_t position = edited_index_of_row(template->layout, args, row);
        bool is_at_index = edited_can_finish(array, position) && array->items[position] == items[0];
        if (is_at_index)
            edited_finish(array, position);
        for (size_t w = 0; w < param->kind->columns; w++)
            stream_put(stream, columns + w, w == 0 && is_at_index ? COMPLETED_AT_INDEX : items[w]);
    }
}

static size_t predictor_of(const struct call_template *template, const rondo_call *call)
{
    return offset_predictor(call->args[template->file].value,
                            template->layout->params[template->file].kind->slot_prefix != NULL);
}

static void put_offset(struct writer *writer, struct column *columns, size_t predictor, int64_t offset, int64_t bytes)
{
    if (writer->sizes[predictor] != 0 && writer->sizes[predictor] != bytes)
        offset_note_size_change(&writer->predictors, predictor);
    writer->sizes[predictor] = bytes;
    offset_encode(&writer->predictors, predictor, &writer->stream, columns, offset, bytes);
}

static void put_values(struct writer *writer, const struct call_template *template, const rondo_call *call,
                       const int64_t *rows)
{
    struct stream *stream = &writer->stream;
    const rondo_arg *arg = call->args;
    for (const struct param_layout *param = template->layout->params;
         param < template->layout->params + template->layout->param_count; param++, arg++) {
        struct column *column = &template->token->columns[param->column];
        enum coding coding = param->kind->coding;
        if (param->is_edited) {
            put_edited(writer, template->token, column, arg);
        } else if (param - template->layout->params == template->layout->completions) {
            put_completions(stream, template, call->args);
        } else if (param->is_array) {
            put_array(stream, column, param->kind, arg);
        } else if (coding == CODING_STATUS || coding == CODING_COMPLETION) {
            for (size_t w = 0; w < param->kind->columns; w++)
                stream_put(stream, column + w, arg->items[w]);
        } else if (is_name(param)) {
            if (coding == CODING_OPEN_FILE)
                stream_put(stream, column++, arg->value);
            stream_put(stream, column, *rows++);
        } else if (coding == CODING_OFFSET) {
            put_offset(writer, column, predictor_of(template, call), arg->value, call->bytes);
        } else if (coding == CODING_SEEK) {
            stream_put(stream, column, wrapping_sub(arg->value, call->args[1].value));
            offset_note_seek(&writer->predictors, predictor_of(template, call), arg->value);
        } else if (coding == CODING_PEER) {
            stream_put(stream, column, peer_encode(arg->value, call->args[template->place].value));
        } else if (param->kind->columns > 0) {
            stream_put(stream, column, arg->value);
        }
    }
}

static uint64_t ticks_of(double seconds)
{
    return seconds > 0 && seconds < 1e8 ? (uint64_t)(seconds * (1e9 * TICKS_PER_NANOSECOND) + 0.5) : 0;
}

uint64_t writer_ticks(const struct writer *writer, double since_job_start)
{
    return ticks_of(since_job_start - writer->origin);
}

void writer_put(struct writer *writer, struct call_template *template, const rondo_call *call, size_t depth,
                double start, double seconds)
{
    int64_t rows[DESCRIPTOR_MOST_NAMES] = {0};
    depth = smaller(depth, STREAM_DEPTHS - 1);
    choose_token(writer, template, call, depth, rows);
    put_values(writer, template, call, rows);
    stream_push(&writer->stream, template->token);
    if (template->is_close && template->file >= 0) {
        offset_note_new_file(&writer->predictors, predictor_of(template, call));
        writer->sizes[predictor_of(template, call)] = 0;
    }
    uint64_t first = writer_ticks(writer, start), last = first + ticks_of(seconds);
    if (writer->is_timed)
        stream_time(&writer->stream, template->token, first, last, call->bytes > 0 ? (uint64_t)call->bytes : 0);
    if (!writer->is_exact)
        return;
    /* The log of exact times rounds down to its unit, so half a unit is added to round to the nearest. */
    enum { HALF_A_UNIT = EXACT_UNIT / 2 * TICKS_PER_NANOSECOND };
    end_calls(writer, depth);
    stream_log_time(&writer->stream, (int)depth, first + HALF_A_UNIT);
    writer->open_ends[writer->open_calls++] = last + HALF_A_UNIT;
}
