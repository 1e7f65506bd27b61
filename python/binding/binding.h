/* The C functions that python/rondo/_native.py calls, in addition to the public reader's. The library and the package
 * are built together, so this is not a public interface. */
#pragma once

#include "model/events/analysis_context.h"

#define EXPORTED __attribute__((visibility("default")))

/* A list of option names, each followed by its value, that ends with NULL. The names are those of the commands. */
typedef const char *const *options;

/* Runs a query such as "stats" or "findings". Returns its result as JSON, to be freed with binding_free(), or NULL with
 * the cause in `error`. */
EXPORTED char *binding_ask(const rondo_trace *trace, const char *query_name, options options, rondo_error *error);
/* The same for "traces", "flow", "stats" or "findings" of some traces or directories. The list ends with NULL. */
EXPORTED char *binding_ask_of_several(const char *const *paths, const char *query_name, options options,
                                      rondo_error *error);
EXPORTED void binding_free(char *answer);
/* Calls permissions_follow_at(), and returns 0 or an errno. */
EXPORTED int binding_limit_mode(const char *path, unsigned wanted, const char *const *traces);

/* One column of a batch of events, in Arrow's layout. It is valid until the batch after the next one is requested. */
struct batch_column {
    const char *name;
    const char *type;     /* Arrow's name, but "string" is large_string and "words" is a dictionary */
    struct slice values;  /* for strings: the offset of each in `text`, and the end of the last */
    struct slice present; /* a bit for each row that has a value; empty if all rows do */
    struct slice text;
    struct slice words; /* for a dictionary: its strings, each ended by a zero byte */
};

struct event_reader;

/* The option "columns" selects columns, and "partition" gives a first and a last rank. Returns NULL with the cause in
 * `error`, which must live as long as the reader. */
EXPORTED struct event_reader *binding_open_events(const rondo_trace *trace, options options, rondo_error *error);
/* Fills a batch and returns its number of rows, or -1 on an error. Only the last batch has fewer than `most` rows. The
 * array of columns ends with an entry that has no name. */
EXPORTED int64_t binding_next_events(struct event_reader *reader, size_t most, const struct batch_column **columns);
EXPORTED void binding_close_events(struct event_reader *reader);

/* Returns the option's last value, or NULL. */
const char *option_value(options options, const char *name);
/* Applies "rank", "layer", "file" and "exe" to an analysis that has a filter, and perhaps a trace. */
void options_apply(struct analysis *analysis, options options);
