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
    bool skipped;
    int depth;
    struct gaps *gaps; /* made by the first draw */
};

struct walk_frame {
    struct track *loop;
    size_t next, length;
    uint64_t iterations_left;
};

struct rondo_cursor {
    struct view view;
    bool active;
    struct vector stretches; /* the rank's streams */
    size_t stretch, stretch_end;
    char skipped_layer[16];
    bool *skipped; /* by entity, if a layer is skipped */
    struct table tracks;
    struct walk_frame frames[FOLD_DEEPEST + 1];
    size_t depth;
    struct track *token;
    uint64_t repeats_left;
    size_t previous, latest; /* 1 + the last two tokens of depth 0 */
    uint64_t outer_calls;    /* of depth 0 so far */
    const struct group *group;
    struct pace *pace;
    struct exact_reader exact;
    bool has_exact;
    double exact_gap; /* seconds from the thread's last call of depth 0 */
    double exact_end;
    struct edge_reader *edges;

    int64_t ends[OFFSET_PREDICTORS];
    struct buffer items[SCHEMA_MOST_PARAMS];
    rondo_arg args[SCHEMA_MOST_PARAMS];
    rondo_call call;
};

/* Moves to the selected stream's next call without reading its values. False at the end. */
bool cursor_advance(rondo_cursor *cursor);
/* Reads the next call of cursor->token into cursor->call. */
void cursor_decode(rondo_cursor *cursor);
/* Selects a stream and its timing group. */
void cursor_select(rondo_cursor *cursor, uint64_t stream);
/* Selects the next stream that the last seek covers. False if there is none. */
bool cursor_next_stream(rondo_cursor *cursor);
/* Selects each of a rank's streams in turn, and leaves the cursor at the rank's end. False on an error. */
bool cursor_visit_streams(rondo_cursor *cursor, int64_t rank, void (*visit)(rondo_cursor *, void *), void *context);
double cursor_mean_seconds(const rondo_cursor *cursor, size_t token);

#endif
