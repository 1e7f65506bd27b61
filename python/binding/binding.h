/* The functions that the Python package calls, beside rondo_open() and rondo_close(). The two are built together, so
 * this is no public interface. */
#pragma once

#include "model/events/analysis.h"

#define EXPORTED __attribute__((visibility("default")))

/* Options are a name and a value in turn, and then NULL. They are those of the commands. */
typedef const char *const *options;

/* The answer in JSON, for binding_free(). NULL with the cause in the error. */
EXPORTED char *binding_ask(const rondo_trace *trace, const char *question, options options, rondo_error *error);
EXPORTED void binding_free(char *answer);

/* One column of a batch, in Arrow's layout. It lasts until the batch after the next is asked for. */
struct batch_column {
    const char *name;
    const char *type;     /* Arrow's name for it; "string" is a large one, and "words" are numbered by int32 */
    struct slice values;  /* for a string, where each starts in the text, and the last ends */
    struct slice present; /* a bit for each row, or nothing if all are */
    struct slice text;
    struct slice words; /* if the values number words: those, each with a zero byte after it */
};

struct event_reader;

/* "columns" lists some, and "partition" is a first and a last rank. NULL with the cause in the error, which must last
 * as long as the reader. */
EXPORTED struct event_reader *binding_open_events(const rondo_trace *trace, options options, rondo_error *error);
/* The number of rows, which is below `most` only at the end; -1 on an error. The columns end with one without a name.
 */
EXPORTED int64_t binding_next_events(struct event_reader *reader, size_t most, const struct batch_column **columns);
EXPORTED void binding_close_events(struct event_reader *reader);

/* The last value, or NULL. */
const char *option_value(options options, const char *name);
/* Applies "rank", "layer", "file" and "exe" to an analysis that has a filter. */
void options_apply(struct analysis *analysis, options options);
