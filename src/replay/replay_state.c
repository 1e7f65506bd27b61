#include "replay/replay_state.h"

#include "base/utf8.h"
#include "format/descriptor.h"
#include "model/events/function_facts.h"
#include "model/shared_cursors.h"

#include <stdarg.h>

enum { MOST_SLOTS = 1 << 26 };

void replay_fail(struct replay *replay, const char *format, ...)
{
    static char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    utf8_sanitize(message);
    arena_fail(replay->arena, message);
}

const char *replay_error(const struct replay *replay)
{
    return replay->arena->error != NULL ? replay->arena->error : replay->call_arena.error;
}

rondo_cursor *replay_open_cursor(struct replay *replay, const char *skipped)
{
    struct process *process = replay->process;
    if (process->first_cursor == NULL)
        process->first_cursor = rondo_cursor_open(replay->trace, NULL);
    rondo_cursor *cursor = process->spare_cursor;
    process->spare_cursor = NULL;
    if (cursor == NULL && process->first_cursor != NULL)
        cursor = shared_cursor_open(process->first_cursor, replay->has_mpi && !replay->options.dry_run);
    if (cursor == NULL)
        replay_fail(replay, "out of memory");
    rondo_cursor_skip_layer(cursor, skipped);
    if (replay->thread == ALL_THREADS)
        rondo_cursor_seek(cursor, replay->rank);
    else
        rondo_cursor_seek_thread(cursor, replay->rank, replay->thread);
    return cursor;
}

void replay_close_cursor(struct replay *replay, rondo_cursor *cursor)
{
    if (rondo_cursor_error(cursor) != NULL)
        replay_fail(replay, "%s: %s", replay->options.trace, rondo_cursor_error(cursor));
    rondo_cursor_close(replay->process->spare_cursor);
    replay->process->spare_cursor = cursor;
}

struct stream_list {
    struct arena *arena;
    struct vector streams;
};

static void add_stream(const struct stream_info *stream, void *context)
{
    struct stream_list *list = context;
    *VECTOR_PUSH(list->arena, &list->streams, struct stream_info) = *stream;
}

struct stream_info *replay_list_streams(struct replay *replay, int first, int end, size_t *count)
{
    struct stream_list list = {.arena = replay->arena};
    rondo_cursor *cursor = replay_open_cursor(replay, NULL);
    for (int rank = first; rank < end && order_visit_streams(cursor, rank, add_stream, &list);)
        rank++;
    replay_close_cursor(replay, cursor);
    *count = list.streams.count;
    return VECTOR_ITEMS(replay->arena, &list.streams, struct stream_info);
}

void *replay_slot(struct replay *replay, struct vector *table, int64_t slot, size_t size)
{
    if (slot < 0 || slot >= MOST_SLOTS)
        replay_fail(replay, "%s uses a handle that was made by a call that Rondo does not trace",
                    replay->call->function->name);
    table->count = larger(table->count, (uint64_t)slot + 1);
    return (char *)vector_reserve(replay->arena, table, table->count, size) + (size_t)slot * size;
}

struct table_entry *table_entries(struct arena *arena, const struct table *table, size_t *count)
{
    struct table_entry *used = ARENA_NEW(arena, struct table_entry, table->count);
    const struct table_entry *entries = arena_at(arena, table->entries);
    *count = 0;
    for (size_t i = 0; table->entries != 0 && i <= table->mask; i++)
        if (entries[i].value != 0)
            used[(*count)++] = entries[i];
    return used;
}
