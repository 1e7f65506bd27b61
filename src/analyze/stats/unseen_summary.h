/* Summarizes the activity that the tracer could not record, such as I/O through io_uring, by kind. The summary covers
 * all ranks, whatever the analysis's filter says. */
#pragma once

#include "base/command/json_values.h"
#include "base/command/string_table.h"
#include "model/events/analysis_context.h"

struct unseen_kind {
    const struct unseen_kind *next;
    const char *name;
    const char *line;          /* a description for people, which names the first few files */
    struct string_table files; /* each with a double: its mapped bytes */
    double bytes;              /* mapped in all files */
};

/* Returns a list of the kinds that occur in the trace, in the analysis's lasting arena. */
const struct unseen_kind *unseen_collect(struct analysis *analysis);
/* Returns an array of objects with `kind` and `files`. The object for mappings also has `bytes`, and `file_bytes` in
 * the order of the files. */
json_t *unseen_json(const struct unseen_kind *list);
