/* Formats a call's arguments, notes and result as `rondo dump --json` does. Most calls repeat a recent call, apart from
 * their offset, so the texts are cached. */
#pragma once

#include "model/call_printer.h"

struct json_cache {
    struct cache_entry *recent;
    struct key_params *key_params; /* by function */
    struct token_history *tokens;
    struct buffer text;
    struct printer printer;
};

void json_cache_open(struct json_cache *cache, struct arena *arena, const rondo_trace *trace);
/* Appends the arguments to `args` as a JSON object, and likewise the notes to `notes` if the call has any. */
void json_cache_call(struct json_cache *cache, const rondo_call *call, struct buffer *args, struct buffer *notes);
/* Formats the value of a parameter, or the result if `param` is -1. Returns its name, such as "ENOENT", or NULL if it
 * is a number, which then goes to `number`. In both cases the text stays in cache->text until the next call. */
const char *json_cache_value(struct json_cache *cache, const rondo_call *call, int param, int64_t *number);
