/* The state of a cursor, shared by the files that walk it, decode its calls and answer for its times. */
#ifndef RONDO_FORMAT_CURSOR_H
#define RONDO_FORMAT_CURSOR_H

#include "compress/fold.h"
#include "format/view.h"

/* A token or body of the selected stream, with a reader on each of its series. Made when the walk first meets it. */
struct track {
    size_t entity;
    struct series_reader *readers;
    const struct function *function; /* NULL for a body */
    struct track **symbols;          /* of a body */
    struct name_rows *names[SCHEMA_MOST_NAMES];
    uint64_t *draws; /* for each of the token's timers */
};

struct walk_frame {
    struct track *loop;
    size_t next, length;
    uint64_t iterations_left;
};

struct rondo_cursor {
    struct view view;
    bool active;
    struct table tracks;
    struct walk_frame frames[FOLD_DEEPEST + 1];
    size_t depth;
    struct track *token;
    uint64_t repeats_left;
    size_t previous, latest; /* 1 + the last two tokens of depth 0 */
    const struct group *group;

    int64_t ends[OFFSET_PREDICTORS];
    struct buffer items[SCHEMA_MOST_PARAMS];
    rondo_arg args[SCHEMA_MOST_PARAMS];
    rondo_call call;
};

/* Reads the next call of cursor->token into cursor->call. */
void cursor_decode(rondo_cursor *cursor);
/* Selects a stream and its timing group. */
void cursor_select(rondo_cursor *cursor, uint64_t stream);
/* Whether the stream after the selected one is of the same rank; if so, it is selected. */
bool cursor_next_thread(rondo_cursor *cursor);
double cursor_mean_seconds(const rondo_cursor *cursor, size_t token);

#endif
