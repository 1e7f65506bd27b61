/* A view extracts one stream from the merged calls section: its series, its root, and how often each symbol runs.
 *
 * Selecting a stream does not walk the others. All results live in view->arena until the next view_select(). Damage and
 * lack of memory fail the arena, so callers start with `if (!VIEW_TRY(view, jump))` and find the cause in
 * view_error(). */
#pragma once

#include "base/hash_table.h"
#include "format/reader/open_trace.h"

struct view {
    const rondo_trace *trace;
    struct arena arena, lasting;
    /* The members down to `long_series` are caches, which take time in proportion to the number of streams to fill.
     * Views that are never used at the same time may share them. They live in the `lasting` arena of their owner. */
    struct view *cache_owner;      /* the view that owns the caches, which may be this one */
    struct table places;           /* by field: how far its choice has been read */
    struct series groups, pacings; /* the timing group and the pacing of each stream; parsed on first use */
    struct series *mean_bins;      /* the same for the bins of each mean time */
    struct vector listed;          /* the streams of one rank */
    int64_t listed_rank;
    bool shares_series;       /* for several cursors on one rank: a long series is parsed once */
    struct table long_series; /* by field and stream */
    struct table decoded;     /* by variant: the coded forms that the selected stream has needed; in `arena` */
    uint64_t stream;
    int64_t rank;
    int thread;
    const rondo_process *process;
    size_t root; /* an entity */
};

#define VIEW_TRY(view, jump) ((view)->cache_owner->lasting.escape = &(jump), ARENA_TRY(&(view)->arena, jump))

/* `cache_owner` is NULL, or a view that owns its caches and outlives this one. */
bool view_open(struct view *view, const rondo_trace *trace, struct view *cache_owner);
void view_close(struct view *view);
const char *view_error(const struct view *view);

/* Streams are numbered from 0 to trace->calls.streams - 1. */
void view_select(struct view *view, uint64_t stream);
/* Frees all that belongs to the selected stream. */
void view_deselect(struct view *view);
/* Returns the selected stream's value of one of the STREAM_ fields. */
int64_t view_stream_value(struct view *view, size_t field);

struct listed_stream {
    uint64_t stream;
    int thread;
};

/* Fills a vector in the cache owner's `lasting` arena with a rank's streams, in order. Unless `thread` is negative, it
 * lists only that thread's streams. Afterwards no stream is selected. */
void view_list_streams(struct view *view, int64_t rank, int thread, struct vector *streams);
/* These return the selected stream's timing group and pacing, or NULL. */
const struct group *view_group(struct view *view);
const struct pacing *view_pacing(struct view *view);
/* Returns the selected stream's value of one of the trace's mean times. */
double view_mean_time(struct view *view, const struct mean_time *time);
/* Returns the selected stream's series for a field of an entity that it uses. */
struct series view_series(struct view *view, size_t entity, size_t field);
/* Returns the same as a stored series that is not coded, and sets `link` to 1 + the linked entity, or 0. */
struct slice view_stored_series(struct view *view, const struct field *field, size_t *link);

/* A token and its number of calls, or a body and its number of iterations. */
struct use {
    size_t entity;
    uint64_t count;
};

/* Returns every symbol that the stream runs, last entity first, so that bodies come before their contents. */
struct use *view_uses(struct view *view, size_t *count);

/* Expands the rows of a name entity into strings. */
struct name_rows {
    struct slice pattern;
    size_t column_count;
    struct series *columns;
    int64_t *values, row;
    char *text;
    struct name_rows *source; /* in a copy: the original, which expands the rows for all its copies */
};

struct name_rows *view_names(struct view *view, size_t entity);
/* Returns a copy of `source` with a text buffer of its own. */
struct name_rows *view_copy_names(struct view *view, struct name_rows *source);
void name_expand_row(struct name_rows *rows, int64_t row);

/* Returns the string of a row, which is valid until the next call with these rows. */
static inline const char *name_of_row(struct name_rows *rows, int64_t row)
{
    if (UNLIKELY(row != rows->row))
        name_expand_row(rows, row);
    return rows->text;
}

const char *view_host(struct view *view);
/* Returns a call of a token in the selected stream, with no values yet. */
rondo_call view_blank_call(const struct view *view, size_t token, const rondo_arg *args);
