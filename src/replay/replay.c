#include "replay/replay.h"

#include "base/utf8.h"
#include "format/descriptor.h"
#include "format/reader/cursor.h"

#include <stdarg.h>

enum { MOST_SLOTS = 1 << 26 };

void replay_fail(struct replay *replay, const char *format, ...)
{
    static char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_sanitize(message);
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
    if (cursor == NULL &&
        (process->first_cursor == NULL || (cursor = cursor_open_beside(process->first_cursor)) == NULL))
        replay_fail(replay, "out of memory");
    process->first_cursor->view.shares_series = replay->has_mpi && !replay->options.dry_run;
    rondo_cursor_skip_layer(cursor, skipped);
    if (replay->thread < 0)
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

void *replay_slot(struct replay *replay, struct vector *table, int64_t slot, size_t size)
{
    if (slot < 0 || slot >= MOST_SLOTS)
        replay_fail(replay, "%s uses a handle that was made by a call that Rondo does not trace",
                    replay->call->function->name);
    table->count = larger(table->count, (uint64_t)slot + 1);
    return (char *)vector_reserve(replay->arena, table, table->count, size) + (size_t)slot * size;
}

bool has_param_of_kind(const rondo_function *function, const char *kind)
{
    for (size_t i = 0; i < function->param_count; i++)
        if (strcmp(function->params[i].kind, kind) == 0)
            return true;
    return false;
}

const rondo_arg *arg_of_kind(const rondo_call *call, const char *kind)
{
    for (size_t i = 0; i < call->function->param_count; i++)
        if (call->function->params[i].kind[0] == kind[0] && strcmp(call->function->params[i].kind, kind) == 0)
            return &call->args[i];
    return NULL;
}

const rondo_arg *arg_named(const rondo_call *call, const char *name)
{
    for (size_t i = 0; i < call->function->param_count; i++)
        if (strcmp(call->function->params[i].name, name) == 0)
            return &call->args[i];
    return NULL;
}

bool has_constant(const rondo_call *call, const char *kind, const char *name)
{
    const rondo_arg *arg = arg_of_kind(call, kind);
    const struct kind *known = arg == NULL ? NULL : kind_named(slice_of_string(kind));
    for (size_t i = 0; known != NULL && i < known->constant_count; i++)
        if (strcmp(known->constants[i], name) == 0)
            return known->coding == CODING_FLAGS ? arg->value >> i & 1 : arg->value == -1 - (int64_t)i;
    return false;
}
