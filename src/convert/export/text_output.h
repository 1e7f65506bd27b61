/* The output of the text exports (CSV, DXT and Perfetto). The thread that decodes the trace describes the output as
 * rows of numbers and texts, and output_queue.h formats and writes them. Batches end at the same rows for any number of
 * processors, so even an export that fails always writes the same bytes.
 *
 * To add a row, keep the texts that it points to, fill in output_row(), and call output_end_row(). For rare text, use
 * the printer and then call output_add_printed(). */
#pragma once

#include "base/buffered_printer.h"
#include "convert/export/output_queue.h"
#include "model/events/analysis_context.h"

enum { BATCH_TEXT_BYTES = 1 << 20, COPY_STEP = 32 };

struct text_output {
    struct analysis *analysis;
    struct printer printer; /* composes texts; strings are spelled as JSON */
    struct buffer printed;
    struct row_batch *batch;
    uint64_t batch_number; /* counts from 1 */
    size_t most_bytes;     /* that the batch's rows can write */
    struct output_queue queue;
    void *context;
};

/* Runs add_rows(), and writes the rows to `out`. Fails the analysis if either fails, after the threads have ended. */
void output_write(struct analysis *analysis, FILE *out, void (*add_rows)(struct text_output *output), void *context);

/* Returns room that the batch's rows may point to. It is valid while `batch_number` stays the same. */
void *output_allocate(struct text_output *output, size_t size);
/* Copies a text to such room. */
struct slice output_keep(struct text_output *output, struct slice text);
/* Moves what the printer holds to such room. */
struct slice output_keep_printed(struct text_output *output);
/* Adds what the printer holds as a row. */
void output_add_printed(struct text_output *output);
void output_end_batch(struct text_output *output);

/* Returns room for the next row, which has at most ROW_BYTES and starts with its formatter. */
ALWAYS_INLINE void *output_row(struct text_output *output)
{
    return &output->batch->rows[output->batch->count];
}

/* `most_bytes` is the longest text that the row can have. */
ALWAYS_INLINE void output_end_row(struct text_output *output, size_t most_bytes)
{
    output->most_bytes += most_bytes;
    if (UNLIKELY(++output->batch->count == ROWS_IN_BATCH || output->most_bytes >= BATCH_TEXT_BYTES))
        output_end_batch(output);
}

/* For formatters: copies a kept text in steps of a fixed size, which is faster than memcpy(). Kept texts and the
 * batch's text have spare bytes after them for that. */
ALWAYS_INLINE char *store_kept(char *at, struct slice text)
{
    size_t done = 0;
    do
        memcpy(at + done, text.data + done, COPY_STEP);
    while ((done += COPY_STEP) < text.size);
    return at + text.size;
}
