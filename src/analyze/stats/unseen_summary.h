/* What the tracer could not see of a job, by kind and with its files. */
#pragma once

#include "base/command/json_values.h"
#include "rondo/trace.h"

/* A list of objects with `kind` and `files`. That of mappings also has `bytes`, and `file_bytes` in the order of the
 * files. NULL on an error. */
json_t *unseen_json(const rondo_trace *trace, rondo_error *error);
/* A line for each kind, with its first few files. */
bool unseen_describe(const rondo_trace *trace, void (*take)(const char *line, void *context), void *context,
                     rondo_error *error);
