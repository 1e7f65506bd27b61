/* Values for Jansson that come from a trace. */
#pragma once

#include "rondo/plugin.h"

#include <jansson.h>

/* A string of any bytes. Only json_write() can write one that is not UTF-8. */
json_t *json_text(const char *text);
json_t *text_or_null(const char *text);
json_t *json_source(const rondo_source *source);
/* Like json_dumpf(), but spells strings as `rondo dump --json` does. Jansson refuses the lone surrogates that stand for
 * bytes there. Of its flags, those for the indent, compactness and precision count. */
void json_write(FILE *out, json_t *value, size_t flags);
