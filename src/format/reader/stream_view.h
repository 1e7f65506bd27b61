/* One stream of a trace, taken out of the merged form: its series, its root, and how often each symbol runs.
 *
 * Reaching a stream does not walk the others. All results live in view->arena until the next view_select(). Damage and
 * lack of memory jump out, so callers start with `if (!VIEW_TRY(view, jump))` and find the cause in view_error(). */
#pragma once

#include "base/hash_table.h"
#include "format/reader/open_trace.h"

struct view {
    const rondo_trace *trace;
    struct arena arena, lasting;
    /* What has been learnt of the merged form takes time in proportion to the streams, so views that are never used at
     * once may share it. It is in the `lasting` of the view that has it. */
    struct view *sharer;           /* that view, which may be this one */
    struct table places;           /* by field: how far its choice has been read */
    struct series groups, pacings; /* the timing group and the pacing of each stream; parsed on first use */
    struct series *mean_bins;      /* the same for the bins of each mean time */
    struct vector listed;          /* the streams of one rank */
    int64_t listed_rank;
    bool shares_series;       /* for several cursors on one rank: a long series is parsed once */
    struct table long_series; /* by field and stream */
    uint64_t stream;
    int64_t rank;
    int thread;
    size_t root; /* an entity */
};

#define VIEW_TRY(view, jump) ((view)->sharer->lasting.escape = &(jump), ARENA_TRY(&(view)->arena, jump))

/* `sharer` is NULL, or a view that has a `lasting` and outlives this one, which then has none. */
bool view_open(struct view *view, const rondo_trace *trace, struct view *sharer);
void view_close(struct view *view);
const char *view_error(const struct view *view);

/* Streams are numbered from 0 to trace->part.streams - 1. */
void view_select(struct view *view, uint64_t stream);
/* The selected stream's value of one of the STREAM_ fields. */
int64_t view_fact(struct view *view, size_t field);
int64_t view_process(struct view *view);

struct stretch_of_thread {
    uint64_t stream;
    int thread;
};

/* Replaces the vector's items, which are in the sharer's `lasting`, by a rank's streams in order: those of one thread,
 * unless that is negative. Drops the selection. */
void view_list_streams(struct view *view, int64_t rank, int thread, struct vector *stretches);
/* The selected stream's, or NULL. */
const struct group *view_group(struct view *view);
const struct pacing *view_pacing(struct view *view);
/* Its value of one of the trace's own times. */
double view_mean_time(struct view *view, const struct mean_time *time);
/* The stream's series for a field of an entity that it uses. */
struct series view_series(struct view *view, size_t entity, size_t field);
/* The same as bytes, with 1 + the entity that it links to, or 0. */
struct slice view_stored_series(struct view *view, const struct field *field, size_t *link);

/* A token and its calls, or a body and its iterations. */
struct use {
    size_t entity;
    uint64_t count;
};

/* Every symbol that the stream runs, from the last entity to the first, so bodies before what they hold. */
struct use *view_uses(struct view *view, size_t *count);

/* The rows of a name entity. */
struct name_rows {
    struct slice pattern;
    size_t column_count;
    struct series *columns;
    int64_t *values, row;
    char *text;
    struct name_rows *source; /* that works the rows out for several copies, or NULL */
};

struct name_rows *view_names(struct view *view, size_t entity);
/* Rows with a text of their own. */
struct name_rows *view_copy_names(struct view *view, struct name_rows *source);
void name_go_to_row(struct name_rows *rows, int64_t row);

/* Valid until the next call with these rows. */
static inline const char *name_of_row(struct name_rows *rows, int64_t row)
{
    if (UNLIKELY(row != rows->row))
        name_go_to_row(rows, row);
    return rows->text;
}

const char *view_host(struct view *view);
/* A call of a token in the selected stream, with no values yet. */
rondo_call view_blank_call(const struct view *view, size_t token, const rondo_arg *args);
