#include "convert/strace/call_queue.h"

#include <errno.h>

/* A record's first byte is AN_EDGE, or 1 + the index of a call's form. */
enum { AN_EDGE = 0, BLOCK_BYTES = 30 << 10 };

static void put_block(struct logged_job *logged, struct logged_thread *thread)
{
    if (!store_put(logged->store, (struct slice){thread->tail.data, thread->tail.size},
                   VECTOR_PUSH(logged->arena, &thread->blocks, struct block)))
        store_fail(logged->store, errno);
    thread->tail.size = 0;
}

void queue_flush(struct logged_job *logged, struct logged_thread *thread)
{
    if (thread->tail.size > 0)
        put_block(logged, thread);
    pool_release(logged->store, &thread->tail);
}

void queue_add_edge(struct logged_job *logged, struct logged_thread *thread, int64_t stream_id, uint64_t count)
{
    uint8_t record[1 + 2 * VARINT_MAX] = {AN_EDGE};
    uint8_t *end = store_varint(store_varint(record + 1, zigzag(stream_id)), count);
    pool_append(logged->store, &thread->tail, record, (size_t)(end - record));
}

void queue_add_call(struct logged_job *logged, struct logged_thread *thread, const struct resolved_call *call)
{
    const struct line *line = call->line;
    const struct layout *layout = &call->form->layout;
    const char *text = line->texts[D_TEXT] != NULL ? line->texts[D_TEXT] : "";
    size_t room = (2 * layout->param_count + line->piece_count + 4) * VARINT_MAX + strlen(text);
    uint8_t *start = pool_room(logged->store, &thread->tail, room), *at = start;
    *at++ = (uint8_t)(1 + call->form->index);
    at = store_varint(at, (uint64_t)call->start);
    at = store_varint(at, (uint64_t)call->duration);
    at = store_varint(at, (uint64_t)line->values[D_BYTES]);
    for (size_t p = 0; p < layout->param_count; p++) {
        enum detail detail = call->form->details[p];
        enum coding coding = layout->params[p].kind->coding;
        if (coding == CODING_TEXT) {
            at = mempcpy(store_varint(at, strlen(text)), text, strlen(text));
        } else if (layout->params[p].is_array) {
            at = store_varint(at, line->piece_count);
            for (size_t i = 0; i < line->piece_count; i++)
                at = store_varint(at, zigzag(line->pieces[i]));
        } else {
            at = store_varint(at, zigzag(line->values[detail]));
        }
        if (coding == CODING_PATH || coding == CODING_OPEN_FILE)
            at = store_varint(at, call->paths[detail]->word->index);
    }
    thread->tail.size += (size_t)(at - start);
    if (thread->tail.size >= BLOCK_BYTES)
        put_block(logged, thread);
    thread->calls++;
    thread->end_clock = logged->logical_clock;
    logged->calls++;
}

struct queue_reader {
    const struct logged_job *logged;
    struct writer *writer;
    struct call_template templates[MOST_FORMS];
    int64_t calls;
    int64_t pieces[MOST_PIECES];
};

static void write_call(struct queue_reader *reader, const struct form *form, struct input *in)
{
    rondo_arg args[DESCRIPTOR_MOST_PARAMS];
    double start = (double)read_unsigned(in) * 1e-9, seconds = (double)read_unsigned(in) * 1e-9;
    rondo_call call = {.args = args, .bytes = (int64_t)read_unsigned(in)};
    for (size_t p = 0; p < form->layout.param_count; p++) {
        enum coding coding = form->layout.params[p].kind->coding;
        if (coding == CODING_TEXT) {
            struct slice text = read_slice(in);
            args[p] = (rondo_arg){(int64_t)text.size, NULL, (const char *)text.data};
        } else if (form->layout.params[p].is_array) {
            args[p] = (rondo_arg){(int64_t)read_unsigned(in), reader->pieces, NULL};
            for (int64_t i = 0; i < args[p].value; i++)
                reader->pieces[i] = read_signed(in);
        } else {
            args[p] = (rondo_arg){read_signed(in), NULL, NULL};
        }
        if (coding == CODING_PATH || coding == CODING_OPEN_FILE)
            args[p].text = string_table_at(&reader->logged->paths, call.token = read_unsigned(in))->text;
    }
    struct call_template *template = &reader->templates[form->index];
    if (template->layout == NULL)
        *template = writer_template(reader->writer, form->descriptor, &form->layout, NULL);
    writer_put(reader->writer, template, &call, 0, start, seconds);
    reader->calls++;
    analysis_count_calls(reader->writer->analysis, 1);
}

void queue_write(const struct logged_job *logged, struct store *store, const struct logged_thread *thread,
                 struct writer *writer)
{
    struct queue_reader reader = {logged, writer, .calls = 0};
    struct pool_buffer block = {0};
    for (size_t i = 0; i < thread->blocks.count; i++) {
        struct input in = store_get(store, VECTOR_ITEMS(logged->arena, &thread->blocks, struct block)[i], &block);
        while (in.at < in.end) {
            size_t head = *in.at++;
            if (head != AN_EDGE) {
                write_call(&reader, form_at(head - 1), &in);
                continue;
            }
            int64_t stream_id = read_signed(&in);
            stream_add_edge(&writer->stream, (struct edge){reader.calls, stream_id, (int64_t)read_unsigned(&in), 0});
        }
    }
    pool_release(store, &block);
}
