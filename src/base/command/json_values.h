/* Makes and writes Jansson values that hold strings from a trace, which need not be valid UTF-8. */
#pragma once

#include "rondo/plugin.h"

#include <jansson.h>

/* Makes a string of any bytes, or "" for NULL. Only json_write() can write a string that is not UTF-8. */
json_t *json_text(const char *text);
json_t *text_or_null(const char *text);
json_t *integer_or_null(bool is_known, int64_t number);
/* Makes an integer of a sum, which a damaged trace may have made too large for one. */
json_t *bytes_json(double bytes);
/* json_decref() in the form that analysis_defer() takes. */
void release_json(void *value);
json_t *json_source(const rondo_source *source);
/* Works like json_dumpf(), but escapes strings as base/json_string.h does. Jansson refuses the lone surrogates that
 * stand for invalid bytes there. Only the flags for indentation, compactness and precision have an effect. */
void json_write(FILE *out, json_t *value, size_t flags);
