/* Stores an array of requests as the changes since the token's previous call.
 *
 * A program that drains N requests with MPI_Waitany passes the array N times, each time without the request that has
 * just finished. Such a call stores no item at all. The tracer, the writer and the cursor each keep the token's latest
 * array here, and change it by the same rules. docs/format.md specifies them. */
#pragma once

#include "compress/series.h"
#include "compress/stream_recorder.h"
#include "format/descriptor.h"
#include "rondo/trace.h"

/* The columns of an edited array. */
enum { EDITED_HEAD, EDITED_ITEMS, EDITED_POSITIONS, EDITED_COLUMNS };

/* In place of a completion's request: the request at the index that the call returned. */
enum { COMPLETED_AT_INDEX = -1 };

/* A zeroed one is empty. */
struct edited_array {
    int64_t *items;
    size_t *finished; /* the positions at which the latest call completed a request */
    size_t length, room, finished_count;
    size_t pending;   /* items that are not MPI_REQUEST_NULL */
    bool took_values; /* the latest call stored more than its head */
};

/* Returns the most that edited_reserve() allocates. */
size_t edited_bytes_needed(const struct edited_array *array, size_t length);
void edited_reserve(struct arena *arena, struct edited_array *array, size_t length);

/* Stores the next call's array, for which room has been reserved. A length of -1 stands for no array. */
void edited_encode(struct edited_array *array, struct stream *stream, struct column *columns, const int64_t *items,
                   int64_t length);
/* Reads the next call's array, which has `length` items if it has any. Returns that length, or -1. */
int64_t edited_decode(struct arena *arena, struct edited_array *array, struct series_reader *readers, int64_t length);

/* Replaces each COMPLETED_AT_INDEX among a call's completions with its request. The rows must be writable. */
void edited_resolve_completions(struct arena *arena, struct edited_array *array, const struct layout *layout,
                                const rondo_arg *args);

/* Returns the index that a call returned for a row of its completions, or -1. */
static inline int64_t edited_index_of_row(const struct layout *layout, const rondo_arg *args, int64_t row)
{
    if (layout->indices < 0 || args[layout->edited].value < 0)
        return -1;
    const rondo_arg *indices = &args[layout->indices];
    if (!layout->params[layout->indices].is_array)
        return row == 0 ? indices->value : -1;
    return row < indices->value ? indices->items[row] : -1;
}

/* Returns whether the position is in the array, and another request may finish there. */
static inline bool edited_can_finish(const struct edited_array *array, int64_t position)
{
    return (uint64_t)position < array->length && array->finished_count < array->length;
}

/* Notes a completion that is stored as COMPLETED_AT_INDEX, and returns its request. */
static inline int64_t edited_finish(struct edited_array *array, int64_t position)
{
    array->finished[array->finished_count++] = (size_t)position;
    return array->items[position];
}
