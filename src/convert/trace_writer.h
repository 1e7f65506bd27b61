/* Records calls that come from elsewhere than a running program: the reverse of format/reader/decode_call.c. */
#pragma once

#include "base/command/string_table.h"
#include "format/container.h"
#include "format/offset_prediction.h"
#include "model/events/analysis.h"

struct writer {
    /* The caller's to set. */
    struct analysis *analysis;
    bool is_timed, is_exact;
    double job_seconds;
    const char *(*rename)(void *context, const char *name); /* may be NULL */
    void *context;
    uint64_t ranks;
    struct slice notes; /* for bundle_with_notes() */

    struct bundle_pile pile;
    struct stream stream;
    bool is_open;
    double origin; /* seconds into the job */
    struct string_table names;
    struct offset_predictors predictors;
    int64_t sizes[OFFSET_PREDICTORS]; /* of each predictor's last transfer, or 0 */
    size_t open_calls;
    uint64_t open_ends[STREAM_DEPTHS];
};

/* Calls of one function from one site, within one stream. */
struct pen {
    const struct layout *layout;
    struct token_key key;
    struct token *token; /* of the last call */
    int place, file;
    bool is_close;
};

/* Has the analysis release the writer, which must last as long. */
void writer_open(struct writer *writer);
/* Streams must come in order of rank and thread, and every rank needs one. The caller may fill in the state's order,
 * and must not empty the analysis's arena before the stream's end. */
struct stream_state *writer_begin(struct writer *writer, int64_t rank, int thread, const char *host, double origin);
void writer_end(struct writer *writer);
/* Writes the trace with its command's secrets masked, and replaces whatever file is at the path. Returns its size. */
size_t writer_save(struct writer *writer, const struct job *job, const char *path);

/* If the writer renames, modules lose their build ids too. The layout is that of the descriptor, and must last. */
struct pen writer_pen(struct writer *writer, struct slice descriptor, const struct layout *layout,
                      const rondo_site *site);
/* Takes the call's arguments and bytes. Calls beneath it come after it. The start is from that of the job. */
void writer_put(struct writer *writer, struct pen *pen, const rondo_call *call, size_t depth, double start,
                double seconds);
uint64_t writer_ticks(const struct writer *writer, double since_job_start);
