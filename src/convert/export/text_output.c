#include "convert/export/text_output.h"

#include <errno.h>

struct text_row {
    row_formatter *format;
    struct slice text;
};

static _Noreturn void fail_to_write(struct analysis *analysis, int error)
{
    analysis_fail(analysis, "cannot write the export: %s", strerror(error));
}

/* Rows point into the buffer, so a full one is replaced and not copied. The old one stays in the arena. */
void *output_allocate(struct text_output *output, size_t size)
{
    enum { FIRST_CAPACITY = 1 << 14, ALIGNMENT = 8 };
    struct buffer *kept = &output->batch->kept;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (UNLIKELY(kept->capacity - kept->size < size + COPY_STEP)) {
        size_t capacity = larger(larger(FIRST_CAPACITY, 2 * kept->capacity), size + COPY_STEP);
        *kept = (struct buffer){kept->arena, arena_array(kept->arena, capacity, 1), 0, capacity};
    }
    kept->size += size;
    return kept->data + kept->size - size;
}

struct slice output_keep(struct text_output *output, struct slice text)
{
    return (struct slice){memcpy(output_allocate(output, text.size), text.data, text.size), text.size};
}

struct slice output_keep_printed(struct text_output *output)
{
    return output_keep(output, printer_take(&output->printer));
}

static char *format_text(char *at, const void *row)
{
    return store_kept(at, ((const struct text_row *)row)->text);
}

void output_add_printed(struct text_output *output)
{
    struct slice text = output_keep_printed(output);
    *(struct text_row *)output_row(output) = (struct text_row){format_text, text};
    output_end_row(output, text.size);
}

void output_end_batch(struct text_output *output)
{
    /* A formatter may overwrite a few bytes after its text. */
    buffer_room(&output->batch->text, output->most_bytes + larger(COPY_STEP, LONGEST_NUMBER));
    output->most_bytes = 0;
    output->batch_number++;
    output->batch = output_queue_submit(&output->queue);
    if (output->batch == NULL)
        fail_to_write(output->analysis, output->queue.error);
}

struct producer {
    struct text_output output;
    void (*add_rows)(struct text_output *output);
};

static void produce(struct analysis *analysis, void *data)
{
    (void)analysis;
    struct producer *producer = data;
    producer->add_rows(&producer->output);
}

static void end_last_batch(struct analysis *analysis, void *output)
{
    (void)analysis;
    output_end_batch(output);
}

void output_write(struct analysis *analysis, FILE *out, void (*add_rows)(struct text_output *output), void *context)
{
    if (fflush(out) != 0)
        fail_to_write(analysis, errno);
    struct producer producer = {{analysis, .printed.arena = &analysis->lasting, .batch_number = 1, .context = context},
                                add_rows};
    struct text_output *output = &producer.output;
    printer_start_buffer(&output->printer, &output->printed, true);
    output->batch = output_queue_open(&output->queue, &analysis->lasting, fileno(out));
    bool is_complete = analysis_try(analysis, produce, &producer);
    /* The rows before a damaged part of the trace are sound, so they are written too. */
    is_complete &= output->batch != NULL && analysis_try(analysis, end_last_batch, output);
    int error = output_queue_close(&output->queue);
    if (error != 0)
        fail_to_write(analysis, error);
    analysis_require(analysis, is_complete);
}
