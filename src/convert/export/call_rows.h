/* The rows of the exports that have a line for each call. A line is a few numbers between three texts. The texts mostly
 * equal those of the token's last call, so they are composed only when they change, or a new batch begins. */
#pragma once

#include "convert/export/text_output.h"

struct call_texts {
    struct slice head, middle, tail;
    bool has_result;
    size_t most_bytes; /* of a line */
    /* What the texts depend on, beside the token. */
    struct call_key {
        int64_t rank, cause;
        int thread;
        const rondo_process *process;
        bool failed, is_estimate;
        const char *file, *dataset, *region; /* each may be NULL */
    } key;
};

struct call_row {
    row_formatter *format;
    const struct call_texts *texts;
    int64_t start, duration;     /* in nanoseconds */
    int64_t offset, bytes, peer; /* each is negative if the call has none */
    int64_t result;
};

struct call_rows {
    struct text_output *output;
    /* Sets the three texts, with output_keep_printed(). `fixed` is for two texts that depend only on the token. They
     * are empty at its first call. */
    void (*compose)(void *context, const rondo_event *event, struct slice fixed[2], struct call_texts *texts);
    void *context;
    row_formatter *format; /* it may add MOST_BETWEEN_TEXTS bytes to the texts */
    struct token_texts {
        uint64_t batch_number; /* in which `texts` is valid */
        const struct call_texts *texts;
        struct slice fixed[2];
    } * tokens;
};

enum { MOST_BETWEEN_TEXTS = 192 };

/* Completes rows whose other members are set. */
void call_rows_open(struct call_rows *rows);
/* The slow path of call_rows_add(). */
const struct call_texts *call_rows_compose(struct call_rows *rows, const rondo_event *event, const char *region);

/* Returns the parameter that says why a call failed, or -1. */
static inline int cause_param(const rondo_function *function)
{
    return function->errno_param >= 0 ? function->errno_param : function->result_param;
}

ALWAYS_INLINE bool is_same_name(const char *kept, const char *name)
{
    return kept == NULL || name == NULL ? kept == name : strcmp(kept, name) == 0;
}

ALWAYS_INLINE bool has_key(const rondo_event *event, const char *region, const struct call_key *key)
{
    const rondo_call *call = event->call;
    return key->rank == call->rank && key->thread == call->thread && key->process == call->process &&
           key->failed == call->failed && key->is_estimate == event->is_estimate &&
           (LIKELY(!call->failed) || key->cause == value_or(call, cause_param(call->function), 0)) &&
           is_same_name(key->file, call->file) && is_same_name(key->dataset, event->dataset) &&
           is_same_name(key->region, region);
}

ALWAYS_INLINE void call_rows_add(struct call_rows *rows, const rondo_event *event, const char *region, int64_t start,
                                 int64_t duration)
{
    _Static_assert(sizeof(struct call_row) <= ROW_BYTES, "a call's row must fit");
    const rondo_call *call = event->call;
    const struct token_texts *token = &rows->tokens[call->token];
    const struct call_texts *texts = token->texts;
    if (UNLIKELY(token->batch_number != rows->output->batch_number || !has_key(event, region, &texts->key)))
        texts = call_rows_compose(rows, event, region);
    *(struct call_row *)output_row(rows->output) =
        (struct call_row){.format = rows->format,
                          .texts = texts,
                          .start = start,
                          .duration = duration,
                          .offset = call->offset,
                          .bytes = call->function->moves_data ? (int64_t)event->bytes : -1,
                          .peer = event->peer,
                          .result = value_or(call, call->function->result_param, 0)};
    output_end_row(rows->output, texts->most_bytes);
}
