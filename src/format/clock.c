/* When the call at a cursor began and how long it took: as recorded, or as the histograms suggest. */
#include "format/cursor.h"

static struct duration duration_of(const struct histogram *histogram)
{
    struct bin total = histogram_total(histogram);
    return (struct duration){total.count > 0 ? total.sum / total.count / 1e9 : 0, histogram->max / 1e9};
}

struct durations durations_of_token(const rondo_cursor *cursor, size_t token)
{
    struct durations durations = {.key = UINT32_MAX};
    durations.timers = cursor->group == NULL ? NULL : timing_find(cursor->group, token, &durations.count);
    struct histogram all = {.bin_count = 1};
    for (size_t i = 0; i < durations.count; i++) {
        const struct histogram *histogram = &durations.timers[i].histogram;
        if (durations.timers[i].kind != TIMER_DURATION)
            continue;
        all.bins[0].count += histogram_total(histogram).count;
        all.bins[0].sum += histogram_total(histogram).sum;
        all.max = histogram->max > all.max ? histogram->max : all.max;
    }
    durations.all = duration_of(&all);
    return durations;
}

static inline uint32_t size_key(uint64_t bytes)
{
    return bytes == 0 ? 0 : 64 - (uint32_t)__builtin_clzll(bytes);
}

const struct duration *durations_of_size(struct durations *durations, uint64_t bytes)
{
    uint32_t key = size_key(bytes);
    if (LIKELY(key == durations->key))
        return &durations->of_key;
    durations->key = key;
    durations->of_key = durations->all;
    for (size_t i = 0; i < durations->count; i++)
        if (durations->timers[i].kind == TIMER_DURATION && durations->timers[i].key == key)
            durations->of_key = duration_of(&durations->timers[i].histogram);
    return &durations->of_key;
}

ALWAYS_INLINE const struct duration *duration_at(rondo_cursor *cursor)
{
    struct track *token = cursor->token;
    if (UNLIKELY(!token->has_durations)) {
        token->durations = durations_of_token(cursor, token->entity);
        token->has_durations = true;
    }
    uint64_t bytes = (uint64_t)token->ring.latest->call.bytes;
    return LIKELY(size_key(bytes) == token->durations.key) ? &token->durations.of_key
                                                           : durations_of_size(&token->durations, bytes);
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
    return (double)view_fact(&cursor->view, STREAM_START) * 1e-6;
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
