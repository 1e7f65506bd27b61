#include "format/edited_array.h"

#include "format/constants.h"
#include "format/reader_limits.h"

/* A head from 0 up is the number of edits, times EDIT_KINDS, plus their kind. */
enum { HEAD_WHOLE = -2, HEAD_NO_ARRAY = -1 };
enum edit_kind {
    EDIT_DRAIN,   /* like EDIT_CLEAR. Without edits, a whole new array follows if no request is left */
    EDIT_REMOVE,  /* an edit removes an item, and new items follow the others */
    EDIT_REPLACE, /* an edit replaces an item */
    EDIT_CLEAR,   /* the same, after the finished requests have become null */
    EDIT_KINDS
};

size_t edited_bytes_needed(const struct edited_array *array, size_t length)
{
    return length <= array->room ? 0 : 2 * length * (sizeof *array->items + sizeof *array->finished);
}

void edited_reserve(struct arena *arena, struct edited_array *array, size_t length)
{
    if (LIKELY(length <= array->room))
        return;
    struct edited_array old = *array;
    array->items = ARENA_NEW(arena, int64_t, 2 * length);
    array->finished = ARENA_NEW(arena, size_t, 2 * length);
    array->room = 2 * length;
    if (old.room == 0)
        return;
    memcpy(array->items, old.items, old.length * sizeof *old.items);
    memcpy(array->finished, old.finished, old.finished_count * sizeof *old.finished);
}

ALWAYS_INLINE void set_item(struct edited_array *array, size_t position, int64_t item)
{
    array->pending += (size_t)(item != CODE_NULL) - (array->items[position] != CODE_NULL);
    array->items[position] = item;
}

/* Returns the position from which those of the edits are counted. */
ALWAYS_INLINE size_t origin_of(const struct edited_array *array)
{
    return array->finished_count > 0 ? array->finished[0] : 0;
}

/* Turns the latest array into the one that replacements apply to. */
ALWAYS_INLINE void rebase(struct edited_array *array, enum edit_kind kind, size_t length)
{
    for (size_t i = 0; kind != EDIT_REPLACE && i < array->finished_count; i++)
        set_item(array, array->finished[i], CODE_NULL);
    array->finished_count = 0;
    while (UNLIKELY(array->length > length))
        set_item(array, --array->length, CODE_NULL);
    while (UNLIKELY(array->length < length))
        array->items[array->length++] = CODE_NULL;
}

/* Returns how many of the new items are the old ones in order, or 0 if it takes fewer edits to replace items. */
static size_t count_shifted(const struct edited_array *array, const int64_t *items, size_t length)
{
    size_t kept = 0, replaced = length - smaller(length, array->length);
    for (size_t i = 0; i < array->length; i++) {
        kept += kept < length && array->items[i] == items[kept];
        replaced += i < length && array->items[i] != items[i];
    }
    return array->length - kept + length - kept < replaced ? kept : 0;
}

static void encode_removals(struct edited_array *array, struct stream *stream, struct column *columns,
                            const int64_t *items, size_t length, size_t shifted)
{
    stream_put(stream, &columns[EDITED_HEAD], (int64_t)((array->length - shifted) * EDIT_KINDS + EDIT_REMOVE));
    for (size_t i = 0, kept = 0; i < array->length; i++) {
        if (kept < shifted && array->items[i] == items[kept])
            kept++;
        else
            stream_put(stream, &columns[EDITED_POSITIONS], (int64_t)(i - origin_of(array)));
    }
    rebase(array, EDIT_REPLACE, length);
    for (size_t i = 0; i < length; i++) {
        if (i >= shifted)
            stream_put(stream, &columns[EDITED_ITEMS], items[i]);
        set_item(array, i, items[i]);
    }
}

static size_t count_edits(const struct edited_array *array, const int64_t *items)
{
    size_t edits = 0;
    if (array->length == 0 || memcmp(array->items, items, array->length * sizeof *items) == 0)
        return 0;
    for (size_t i = 0; i < array->length; i++)
        edits += array->items[i] != items[i];
    return edits;
}

void edited_encode(struct edited_array *array, struct stream *stream, struct column *columns, const int64_t *items,
                   int64_t length)
{
    if (length < 0) {
        stream_put(stream, &columns[EDITED_HEAD], HEAD_NO_ARRAY);
        return;
    }
    size_t origin = origin_of(array);
    bool has_origin = array->finished_count > 0 && origin < (size_t)length;
    size_t shifted = has_origin && items[origin] == CODE_NULL ? 0 : count_shifted(array, items, (size_t)length);
    if (shifted > 0) {
        encode_removals(array, stream, columns, items, (size_t)length, shifted);
        return;
    }
    /* After a drain the next array is stored whole, so that it does not depend on which request finished last. */
    bool was_last = array->finished_count == 1 && array->pending == 1;
    enum edit_kind kind = has_origin && !was_last && items[origin] == array->items[origin] ? EDIT_REPLACE : EDIT_DRAIN;
    rebase(array, kind, (size_t)length);
    size_t edits = count_edits(array, items);
    bool is_drained = kind == EDIT_DRAIN && array->pending == 0;
    bool is_whole = 2 * edits > array->length;
    kind = is_drained && edits == 0 ? EDIT_CLEAR : kind;
    stream_put(stream, &columns[EDITED_HEAD],
               !is_whole    ? (int64_t)(edits * EDIT_KINDS + kind)
               : is_drained ? EDIT_DRAIN
                            : HEAD_WHOLE);
    for (size_t i = 0; edits > 0 && i < array->length; i++) {
        if (!is_whole && array->items[i] == items[i])
            continue;
        if (!is_whole)
            stream_put(stream, &columns[EDITED_POSITIONS], (int64_t)(i - origin));
        stream_put(stream, &columns[EDITED_ITEMS], items[i]);
        set_item(array, i, items[i]);
    }
}

static size_t read_position(struct arena *arena, struct series_reader *readers, size_t origin, size_t from, size_t end)
{
    size_t position = origin + (size_t)series_next(&readers[EDITED_POSITIONS]);
    if (position < from || position >= end)
        arena_fail_damaged(arena);
    return position;
}

/* Returns how many items are left. */
static size_t decode_removals(struct arena *arena, struct edited_array *array, struct series_reader *readers,
                              int64_t edits)
{
    size_t kept = 0, next = 0;
    for (; edits >= 0; edits--, next++) {
        size_t removed =
            edits == 0 ? array->length : read_position(arena, readers, origin_of(array), next, array->length);
        while (next < removed)
            array->items[kept++] = array->items[next++];
        array->pending -= edits > 0 && array->items[removed] != CODE_NULL;
    }
    return array->length = kept;
}

int64_t edited_decode(struct arena *arena, struct edited_array *array, struct series_reader *readers, int64_t length)
{
    int64_t head = series_next(&readers[EDITED_HEAD]), edits = head / EDIT_KINDS;
    array->took_values = false;
    if (head == HEAD_NO_ARRAY)
        return -1;
    enum edit_kind kind = head < 0 ? EDIT_REPLACE : (enum edit_kind)(head % EDIT_KINDS);
    if (UNLIKELY(head < HEAD_WHOLE || length < 0 || (edits > length && kind != EDIT_REMOVE)))
        arena_fail_damaged(arena);
    if (UNLIKELY((size_t)length > array->room)) {
        limit_check(arena, (uint64_t)length, MOST_ITEMS, "items in an array");
        edited_reserve(arena, array, (size_t)length);
    }
    size_t origin = origin_of(array), known = (size_t)length;
    if (kind == EDIT_REMOVE)
        known = decode_removals(arena, array, readers, edits);
    rebase(array, kind == EDIT_REMOVE ? EDIT_REPLACE : kind, (size_t)length);
    if (head == HEAD_WHOLE || (head == EDIT_DRAIN && array->pending == 0))
        known = 0;
    array->took_values = known < array->length || edits > 0;
    for (; known < array->length; known++)
        set_item(array, known, series_next(&readers[EDITED_ITEMS]));
    for (; edits > 0 && kind != EDIT_REMOVE; edits--) {
        size_t position = read_position(arena, readers, origin, 0, array->length);
        set_item(array, position, series_next(&readers[EDITED_ITEMS]));
    }
    return length;
}

void edited_resolve_completions(struct arena *arena, struct edited_array *array, const struct layout *layout,
                                const rondo_arg *args)
{
    if (layout->completions < 0)
        return;
    const rondo_arg *completions = &args[layout->completions];
    int64_t *request = (int64_t *)completions->items;
    for (int64_t row = 0; row < completions->value;
         row++, request += layout->params[layout->completions].kind->columns) {
        if (*request != COMPLETED_AT_INDEX)
            continue;
        int64_t position = edited_index_of_row(layout, args, row);
        if (UNLIKELY(!edited_can_finish(array, position)))
            arena_fail_damaged(arena);
        *request = edited_finish(array, position);
    }
}
