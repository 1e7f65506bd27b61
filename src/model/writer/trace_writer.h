/* The model's writer: the one way to make a trace from something other than a running job.
 *
 * From single calls, it is the reverse of the reader's decoding. Call writer_open() once. For each stream, call
 * writer_begin(), then writer_put() for each call, then writer_end(). Finish with writer_save().
 *
 * A pass that works on whole loops and ranks builds the sections itself, and calls only writer_save_sections(). */
#pragma once

#include "base/command/string_table.h"
#include "format/container.h"
#include "format/offset_prediction.h"
#include "model/events/analysis_context.h"

struct writer {
    /* The caller sets these before writer_open(). */
    struct analysis *analysis;
    bool is_timed, is_exact;
    double job_seconds;
    const char *(*rename)(void *context, const char *name); /* replaces paths and hosts; may be NULL */
    void *context;
    uint64_t ranks;
    struct slice notes, processes; /* for bundle_with_notes() and bundle_with_processes() */

    struct bundle_merger pile;
    struct stream stream;
    bool is_open;
    double origin; /* the stream's start, in seconds from the start of the job */
    struct string_table names;
    struct offset_predictors predictors;
    int64_t sizes[OFFSET_PREDICTORS]; /* of each predictor's last transfer, or 0 */
    size_t open_calls;
    uint64_t open_ends[STREAM_DEPTHS];
};

/* What the calls of one function from one call site share. It is valid within one stream. */
struct call_template {
    const struct layout *layout;
    struct token_key key;
    struct token *token; /* of the last call */
    int place, file;
    bool is_close;
};

/* Makes the analysis release the writer when it closes, so the writer must live until then. */
void writer_open(struct writer *writer);
/* Streams must come in order of rank and thread, and every rank needs at least one. The caller may fill in the returned
 * state's `order`. It must not reset the analysis's arena before writer_end(). */
struct stream_state *writer_begin(struct writer *writer, int64_t rank, int thread, const char *host, double origin);
void writer_end(struct writer *writer);
/* Writes the trace, with secrets in its command line masked, over any file at the path. Returns its size in bytes. */
size_t writer_save(struct writer *writer, const struct job *job, const char *path);
/* The same, but returns the file's bytes in an arena. */
struct slice writer_keep(struct writer *writer, const struct job *job, struct arena *arena);
/* The same as writer_save() for whole sections, which it consumes. Their series must be coded already, if they are to
 * be. */
size_t writer_save_sections(struct analysis *analysis, const struct job *job, struct contents *contents,
                            struct slice notes, const char *path);

/* `layout` is the parsed descriptor, and must outlive the result. A writer that renames also drops modules' build ids.
 */
struct call_template writer_template(struct writer *writer, struct slice descriptor, const struct layout *layout,
                                     const rondo_site *site);
/* Records a call from its `args` and `bytes`. The calls made beneath it must follow it. `start` is in seconds from the
 * start of the job. */
void writer_put(struct writer *writer, struct call_template *template, const rondo_call *call, size_t depth,
                double start, double seconds);
uint64_t writer_ticks(const struct writer *writer, double since_job_start);
