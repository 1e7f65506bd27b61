/* Values for Jansson that come from a trace. */
#ifndef RONDO_ANALYZE_JSON_H
#define RONDO_ANALYZE_JSON_H

#include "rondo/plugin.h"

#include <jansson.h>

/* A string, with '?' for each byte outside ASCII if the text is not UTF-8. */
json_t *json_text(const char *text);
json_t *text_or_null(const char *text);
json_t *json_source(const rondo_source *source);

#endif
