/* Tells when the call at a cursor began and how long it took, from exact times or as an estimate from the summaries. */
#include "base/sort.h"
#include "format/reader/cursor.h"

static uint64_t calls_of(rondo_cursor *cursor, size_t token)
{
    if (cursor->uses == NULL)
        cursor->uses = view_uses(&cursor->view, &cursor->use_count);
    size_t low = FIRST_INDEX_WHERE(i, 0, cursor->use_count, cursor->uses[i].entity <= token);
    return low < cursor->use_count ? cursor->uses[low].count : 0;
}

void cursor_find_durations(rondo_cursor *cursor, struct symbol_reader *token)
{
    struct durations durations = durations_of_token(&cursor->view, cursor->group, token->entity);
    if (durations_have_files(&cursor->view, &durations))
        durations_tell_files_apart(&cursor->view, &durations, calls_of(cursor, token->entity));
    token->durations = durations;
}

/* After a failure, which the cursor reports, the token's calls take no time. */
static __attribute__((noinline)) void find_durations(rondo_cursor *cursor, struct symbol_reader *token)
{
    jmp_buf jump;
    token->has_durations = true;
    if (VIEW_TRY(&cursor->view, jump))
        cursor_find_durations(cursor, token);
}

ALWAYS_INLINE const struct duration *duration_at(rondo_cursor *cursor)
{
    struct symbol_reader *token = cursor->token;
    if (UNLIKELY(!token->has_durations))
        find_durations(cursor, token);
    return durations_of_call(&token->durations, (uint64_t)token->cache.latest->call.bytes,
                             token->durations.files == NULL ? 0 : token->names[0]->row);
}

double rondo_cursor_seconds(rondo_cursor *cursor)
{
    return cursor->token == NULL ? 0 : cursor->timed != NULL ? cursor->timed->seconds : duration_at(cursor)->mean;
}

double rondo_cursor_longest(rondo_cursor *cursor)
{
    return cursor->token == NULL ? 0 : cursor->timed != NULL ? cursor->timed->seconds : duration_at(cursor)->longest;
}

/* A stream's first delay counts from the start of its program. */
static __attribute__((noinline)) double start_of_stream(rondo_cursor *cursor)
{
    jmp_buf jump;
    if (!VIEW_TRY(&cursor->view, jump))
        return 0;
    return (double)view_stream_value(&cursor->view, STREAM_START) * 1e-6;
}

double rondo_cursor_start(rondo_cursor *cursor)
{
    if (cursor->token == NULL || cursor->timed != NULL)
        return cursor->token == NULL ? 0 : cursor->timed->start;
    size_t depth = smaller((uint64_t)cursor->token->depth, EXACT_DEPTHS - 1);
    double start = cursor->clock[depth];
    cursor->draws_means = true;
    if (depth == 0 && UNLIKELY(cursor->outer_calls == 1)) {
        double first = start_of_stream(cursor) + rondo_cursor_draw_delay(cursor, 0);
        start = first > start ? first : start;
    } else if (depth == 0) {
        start += rondo_cursor_draw_delay(cursor, 0);
    }
    cursor->draws_means = false;
    cursor->clock[depth] = start + duration_at(cursor)->mean;
    cursor->clock[depth + 1] = start;
    return start;
}
