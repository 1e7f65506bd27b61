/* Finds which of a token's parameters repeat with a short period, so that their values are decoded only once. */
#include "compress/cyclic_lists.h"
#include "format/reader/cursor.h"

enum { LONGEST_RING = 24 };

/* An offset, a seek or an edited array also depends on other calls. A name has only one text buffer, so it must be
 * constant. */
static bool has_period(const struct param_layout *param, const struct series *columns, uint64_t calls)
{
    return param->kind->coding != CODING_OFFSET && param->kind->coding != CODING_SEEK && !param->is_edited &&
           columns_have_period(columns + param->column, param->is_array, param->kind->columns,
                               param_takes_name(param) ? 1 : calls);
}

uint32_t decode_varying_params(const struct function *function, const struct series *columns, uint64_t calls)
{
    uint32_t varying = 0, names = 0, peers = 0, results = 0;
    for (size_t i = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        varying |= (uint32_t)!has_period(param, columns, calls) << i;
        names |= (uint32_t)param_takes_name(param) << i;
        peers |= (uint32_t)(param->kind->coding == CODING_PEER) << i;
        results |= (uint32_t)(param->kind->columns == 0) << i;
    }
    return varying | param_bit(function->layout.completions) | (varying & names ? names : 0) |
           (varying & param_bit(function->place) ? peers : 0) | (varying & function->summed ? results : 0);
}

/* Each cached call has its own copy of every array, so a token with long arrays caches only one call. */
static bool has_long_array(const struct function *function, const struct series *columns)
{
    enum { LONG_ARRAY = 4096 };
    for (size_t i = 0; i < function->layout.param_count; i++)
        if (function->layout.params[i].is_array && columns[function->layout.params[i].column].first > LONG_ARRAY)
            return true;
    return false;
}

/* Returns the least common multiple of the short periods of the plain parameters. */
static uint64_t ring_length(const struct function *function, const struct series *columns)
{
    uint64_t length = 1;
    for (uint32_t left = has_long_array(function, columns) ? 0 : function->plain; left != 0; left &= left - 1) {
        uint64_t start, period, multiple = length;
        const struct series *column = &columns[function->layout.params[__builtin_ctz(left)].column];
        series_tail(column, &start, &period);
        while (multiple <= LONGEST_RING && multiple % period != 0)
            multiple += length;
        if (multiple <= LONGEST_RING && series_has_period(column, period, UINT64_MAX))
            length = multiple;
    }
    return length;
}

void decode_cache_open(struct decode_cache *cache, const struct function *function, const struct series *columns)
{
    *cache = (struct decode_cache){.missing_calls = ring_length(function, columns)};
    cache->varying = decode_varying_params(function, columns, cache->missing_calls);
    for (uint32_t left = cache->varying; left != 0; left &= left - 1)
        cache->has_varying_arrays |= function->layout.params[__builtin_ctz(left)].is_array;
    cache->may_vary_in_offset_only = cache->missing_calls == 1 && function->offset >= 0 && !cache->has_varying_arrays &&
                                     layout_find(&function->layout, CODING_SEEK) < 0;
    cache->may_repeat =
        cache->missing_calls == 1 && function->offset < 0 && layout_find(&function->layout, CODING_SEEK) < 0;
    for (uint32_t left = cache->varying & ~param_bit(function->offset); left != 0; left &= left - 1) {
        const struct param_layout *param = &function->layout.params[__builtin_ctz(left)];
        cache->varying_columns |= (((uint64_t)1 << param_column_count(param)) - 1) << param->column;
    }
}

void decode_cache_skip_constants(struct symbol_reader *token)
{
    uint64_t calls = UINT64_MAX, columns = token->cache.varying_columns;
    for (uint64_t left = columns; left != 0; left &= left - 1) {
        const struct series_reader *reader = &token->readers[__builtin_ctzll(left)];
        if (reader->left == 0 || reader->delta != 0)
            return;
        calls = smaller(calls, reader->left);
    }
    for (uint64_t left = columns; left != 0; left &= left - 1)
        token->readers[__builtin_ctzll(left)].left -= calls;
    token->cache.offset_only_calls = calls;
}

/* A search costs as much as several calls, so searches become rarer while they find little. */
void decode_cache_find_repeats(rondo_cursor *cursor)
{
    enum { MOST_LOOKED_AT = 16, WORTHWHILE = 4, LONGEST_INTERVAL = 255 };
    struct symbol_reader *token = cursor->token;
    struct decode_cache *cache = &token->cache;
    struct series_reader before[MOST_LOOKED_AT], *readers[MOST_LOOKED_AT];
    uint64_t ends[MOST_LOOKED_AT], left = cache->varying_columns;
    size_t count = 0;
    for (; left != 0 && count < MOST_LOOKED_AT; left &= left - 1, count++) {
        readers[count] = &token->readers[__builtin_ctzll(left)];
        before[count] = *readers[count];
        ends[count] = series_repeat_end(readers[count]);
    }
    cursor_decode(cursor, cache->latest, cache->varying);
    /* The same values give the same call only if they leave its edited array as it is. */
    cache->repeats = left == 0 && !token->edited.took_values && token->edited.finished_count == 0 ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++)
        cache->repeats = smaller(cache->repeats, series_rounds_ahead(&before[i], ends[i], readers[i]));
    for (size_t i = 0; i < count; i++)
        series_skip_rounds(&before[i], readers[i], cache->repeats);
    cache->interval = cache->repeats >= WORTHWHILE
                          ? 0
                          : (uint16_t)smaller(cache->interval + 1U + cache->interval / 2, LONGEST_INTERVAL);
    cache->wait = cache->interval;
}

struct decoded *decode_cache_add_call(rondo_cursor *cursor)
{
    struct symbol_reader *token = cursor->token;
    struct decode_cache *cache = &token->cache;
    struct arena *arena = &cursor->view.arena;
    size_t count = token->function->layout.param_count;
    struct decoded *added = arena_array(arena, sizeof *added + count * sizeof *added->args, 1);
    added->items = ARENA_NEW(arena, struct buffer, count);
    for (size_t i = 0; i < count; i++)
        added->items[i].arena = arena;
    added->call = view_blank_call(&cursor->view, token->entity, added->args);
    added->next = cache->latest == NULL ? added : cache->latest->next;
    if (cache->latest != NULL)
        cache->latest->next = added;
    cache->missing_calls--;
    return cache->latest = added;
}
