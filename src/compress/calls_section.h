/* The calls of a range of streams, in the form that a trace stores. A stream is the calls of one thread within one
 * program. Each stream is exported as a section of its own, and sections of adjacent ranges merge until one is left.
 *
 * A section is a list of entities, such as functions, call sites and loop bodies. Each is stored once, however many
 * streams use it. An entity's fields give each stream its own series (see series.h). Streams whose series have the same
 * operations share a variant, and each number in those operations is in turn a series over the variant's members. */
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
/* The fields of the streams entity. Root and host are links, and the host's value is its row. STREAM_START to
 * STREAM_EDGE_COLUMNS hold struct stream_order. The two stop fields link to tokens for the outermost and innermost
 * calls that had not returned. The process is 0, except in a rank's child processes, which count as threads of the
 * rank. */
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
    STOP_NONE,    /* the stream ended normally */
    STOP_CUT,     /* its process died there, or was still running */
    STOP_MISSING, /* its calls, or its later calls, could not be collected */
};

/* An edge says that before call number `at` of its stream, stream `stream_id` had finished `count` calls. With the id
 * EDGE_BARRIER, every stream whose last clock value is below `count` had finished all its calls.
 *
 * An edge with a lag also says that the call began that long after the event. For EDGE_START the event is the start of
 * the job. For EDGE_BUSY the lag is the part of the gap before the call in which the stream was not waiting for
 * others. */
struct edge {
    int64_t at, stream_id, count;
    int64_t lag; /* a code of log_scale.h for 1 + the microseconds, or 0 */
};

/* A count is stored as a difference from the last count whose stream id was the same modulo EDGE_PREDICTORS. */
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

/* Compares all of two entities except the values in their fields. */
bool entity_equal(const struct entity *a, const struct entity *b);
/* The result points into `bytes`. Its streams entity has at least STREAM_FIELDS fields. */
struct calls_section calls_section_parse(struct arena *arena, struct slice bytes);
/* The final form omits which streams lack a constant field, so it cannot be merged further. */
void calls_section_write(const struct calls_section *section, bool final, struct buffer *out);

/* The plain layout of one entity, which is number `index` of `entities`. A head lacks the type, which comes before it.
 */
void entity_write_head(const struct entity *entity, size_t index, struct buffer *out);
void entity_write_fields(const struct entity *entity, bool final, struct buffer *out);
void entity_read_head(struct input *input, size_t index, struct entity *entity);
void entity_read_fields(struct input *input, size_t entities, struct entity *entity);
