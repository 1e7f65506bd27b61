#include "convert/export/call_rows.h"

void call_rows_open(struct call_rows *rows)
{
    struct analysis *analysis = rows->output->analysis;
    rows->tokens = ARENA_NEW(&analysis->lasting, struct token_texts, rondo_index_count(analysis->trace));
}

static const char *keep_name(struct text_output *output, const char *name)
{
    if (name == NULL)
        return NULL;
    return (const char *)output_keep(output, (struct slice){(const uint8_t *)name, strlen(name) + 1}).data;
}

const struct call_texts *call_rows_compose(struct call_rows *rows, const rondo_event *event, const char *region)
{
    const rondo_call *call = event->call;
    struct text_output *output = rows->output;
    struct token_texts *token = &rows->tokens[call->token];
    struct call_texts *texts = output_allocate(output, sizeof *texts);
    texts->has_result = call->function->result_param >= 0;
    texts->key = (struct call_key){.rank = call->rank,
                                   .cause = value_or(call, cause_param(call->function), 0),
                                   .thread = call->thread,
                                   .process = call->process,
                                   .failed = call->failed,
                                   .is_estimate = event->is_estimate,
                                   .file = keep_name(output, call->file),
                                   .dataset = keep_name(output, event->dataset),
                                   .region = keep_name(output, region)};
    rows->compose(rows->context, event, token->fixed, texts);
    texts->most_bytes = texts->head.size + texts->middle.size + texts->tail.size + MOST_BETWEEN_TEXTS;
    token->batch_number = output->batch_number;
    return token->texts = texts;
}
