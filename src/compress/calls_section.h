/* The calls of a range of streams in stored form. A stream is a stretch of one thread. One stream's part is exported
 * from its recorder, parts of neighbouring ranges merge, and the part of all streams is the trace's calls section.
 *
 * A part is a list of entities, each stored once however many streams use it. An entity's fields hold its series.
 * A field gives every stream its own series: streams whose series have the same operations share a variant, and each
 * number in those operations is in turn a series over the variant's members. */
#pragma once

#include "base/bytes.h"

enum entity_type {
    ENTITY_FUNCTION, /* bytes: its descriptor */
    ENTITY_MODULE,   /* bytes: its path, a zero, its build id */
    ENTITY_SITE,     /* refs: the module of each frame, innermost first; bytes: their offsets */
    ENTITY_NAME,     /* bytes: a name pattern; fields: its columns (see name_patterns.h) */
    ENTITY_TOKEN,    /* refs: function, site, names; bytes: depth; fields: the function's columns */
    ENTITY_BODY,     /* refs: symbols; fields: for each, its count in each iteration */
    ENTITY_ROOT,     /* refs: the symbols of a whole stream; one field: their counts */
    ENTITY_STREAMS,  /* exactly one, with the fields below */
    ENTITY_NOTE,     /* bytes: see trace_notes.h */
    ENTITY_TYPES
};

enum { TOKEN_FUNCTION, TOKEN_SITE, TOKEN_NAMES };
/* Root and host are links; the host's value is its row. Then come those of struct stream_order. A trace may lack the
 * last four. The stops link to tokens for the outermost and innermost calls that were under way. The process is 0,
 * except in the children of a rank, whose streams are threads of the rank. */
enum {
    STREAM_ROOT,
    STREAM_RANK,
    STREAM_THREAD,
    STREAM_HOST,
    STREAM_START,
    STREAM_ID,
    STREAM_END_CLOCK,
    STREAM_EDGES,
    STREAM_EDGE_COLUMNS,
    STREAM_STOP = STREAM_EDGE_COLUMNS + 3,
    STREAM_STOP_BENEATH,
    STREAM_EDGE_LAGS,
    STREAM_PROCESS,
    STREAM_FIELDS,
    STREAM_REQUIRED_FIELDS = STREAM_STOP
};

/* The value of STREAM_STOP: why a stream has no more calls. */
enum stop {
    STOP_NONE,    /* it ended in order */
    STOP_CUT,     /* its process had died there, or got no further yet */
    STOP_MISSING, /* its calls, or its later ones, were not to be had */
};

/* Before call number `at` of its stream, another actor had finished `count` calls. With EDGE_BARRIER in place of an
 * actor, every actor whose last epoch is below `count` had finished all of its calls.
 *
 * An edge with a lag also says that the call began so long after that, or with EDGE_START after the job did. With
 * EDGE_BUSY, the lag is the part of the gap before the call in which the stream was not waiting for others. */
struct edge {
    int64_t at, stream_id, count;
    int64_t lag; /* a code of log_scale.h for 1 + the microseconds, or 0 */
};

/* A count is stored as its difference from the last one for an actor with the same remainder. */
enum { EDGE_BARRIER = -1, EDGE_START = -2, EDGE_BUSY = -3, EDGE_PREDICTORS = 64, EDGE_COLUMNS = 4, EDGE_LAG_BITS = 5 };

static inline size_t edge_field(size_t column)
{
    return column + 1 < EDGE_COLUMNS ? STREAM_EDGE_COLUMNS + column : STREAM_EDGE_LAGS;
}

struct variant {
    size_t link; /* 1 + an entity, or 0 */
    bool whole;  /* `form` is a series without its first value, not a list of operation heads */
    struct slice form;
    size_t number_count;   /* the first value, then the numbers of each operation */
    struct slice *numbers; /* series over the members */
};

struct field {
    int64_t constant; /* every value of every stream, if there are no variants */
    size_t variant_count;
    struct variant *variants;
    struct slice choice; /* a series over all streams: 1 + its variant, or 0 if it has no such entity */
};

struct entity {
    enum entity_type type;
    struct slice bytes;
    size_t ref_count, field_count;
    uint32_t *refs; /* earlier entities */
    struct field *fields;
};

struct calls_section {
    uint64_t streams, calls, lost, skipped;
    size_t entity_count;
    struct entity *entities;
};

/* Whatever their fields hold. */
bool entity_equal(const struct entity *a, const struct entity *b);
/* The result points into `bytes`. */
struct calls_section calls_section_parse(struct arena *arena, struct slice bytes);
/* A final part forgets which streams lack a constant field, and can no longer be merged. */
void calls_section_write(const struct calls_section *part, bool final, struct buffer *out);
