/* Finds which of a token's parameters repeat with a short period, so that their values are decoded only once. */
#include "compress/cyclic_lists.h"
#include "format/reader/cursor.h"

enum { LONGEST_RING = 24 };

static uint32_t bit_of(int param)
{
    return param < 0 ? 0 : 1U << param;
}

/* An offset or a seek also depends on other calls. A name has only one text buffer, so it must be constant. */
static bool goes_round(const struct param_layout *param, const struct series *columns, uint64_t calls)
{
    return param->kind->coding != CODING_OFFSET && param->kind->coding != CODING_SEEK &&
           columns_go_round(columns + param->column, param->is_array, param->kind->columns,
                            param_takes_name(param) ? 1 : calls);
}

static uint32_t live_params(const struct function *function, const struct series *columns, uint64_t calls)
{
    uint32_t live = 0, names = 0, peers = 0, results = 0;
    for (size_t i = 0; i < function->layout.param_count; i++) {
        const struct param_layout *param = &function->layout.params[i];
        live |= (uint32_t)!goes_round(param, columns, calls) << i;
        names |= (uint32_t)param_takes_name(param) << i;
        peers |= (uint32_t)(param->kind->coding == CODING_PEER) << i;
        results |= (uint32_t)(param->kind->columns == 0) << i;
    }
    return live | (live & names ? names : 0) | (live & bit_of(function->place) ? peers : 0) |
           (live & function->summed ? results : 0);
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
        if (multiple <= LONGEST_RING && series_goes_round(column, period, UINT64_MAX))
            length = multiple;
    }
    return length;
}

void ring_open(struct ring *ring, const struct function *function, const struct series *columns)
{
    *ring = (struct ring){.unmade = ring_length(function, columns)};
    ring->live = live_params(function, columns, ring->unmade);
    for (uint32_t left = ring->live; left != 0; left &= left - 1)
        ring->has_live_arrays |= function->layout.params[__builtin_ctz(left)].is_array;
    ring->may_stand = ring->unmade == 1 && function->offset >= 0 && !ring->has_live_arrays &&
                      layout_find(&function->layout, CODING_SEEK) < 0;
    ring->may_repeat = ring->unmade == 1 && function->offset < 0 && layout_find(&function->layout, CODING_SEEK) < 0;
    for (uint32_t left = ring->live & ~bit_of(function->offset); left != 0; left &= left - 1) {
        const struct param_layout *param = &function->layout.params[__builtin_ctz(left)];
        ring->live_columns |= (((uint64_t)1 << (param->kind->columns + param->is_array)) - 1) << param->column;
    }
}

void ring_stand(struct track *token)
{
    uint64_t calls = UINT64_MAX, columns = token->ring.live_columns;
    for (uint64_t left = columns; left != 0; left &= left - 1) {
        const struct series_reader *reader = &token->readers[__builtin_ctzll(left)];
        if (reader->left == 0 || reader->delta != 0)
            return;
        calls = smaller(calls, reader->left);
    }
    for (uint64_t left = columns; left != 0; left &= left - 1)
        token->readers[__builtin_ctzll(left)].left -= calls;
    token->ring.standing = calls;
}

/* A search costs as much as several calls, so searches become rarer while they find little. */
void ring_look_for_repeats(rondo_cursor *cursor)
{
    enum { MOST_LOOKED_AT = 16, WORTHWHILE = 4, MOST_PATIENCE = 255 };
    struct track *token = cursor->token;
    struct ring *ring = &token->ring;
    struct series_reader before[MOST_LOOKED_AT], *readers[MOST_LOOKED_AT];
    uint64_t ends[MOST_LOOKED_AT], left = ring->live_columns;
    size_t count = 0;
    for (; left != 0 && count < MOST_LOOKED_AT; left &= left - 1, count++) {
        readers[count] = &token->readers[__builtin_ctzll(left)];
        before[count] = *readers[count];
        ends[count] = series_repeat_end(readers[count]);
    }
    cursor_decode(cursor, ring->latest, ring->live);
    ring->repeats = left == 0 ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++)
        ring->repeats = smaller(ring->repeats, series_rounds_ahead(&before[i], ends[i], readers[i]));
    for (size_t i = 0; i < count; i++)
        series_skip_rounds(&before[i], readers[i], ring->repeats);
    ring->patience =
        ring->repeats >= WORTHWHILE ? 0 : (uint16_t)smaller(ring->patience + 1U + ring->patience / 2, MOST_PATIENCE);
    ring->wait = ring->patience;
}

struct decoded *ring_grow(rondo_cursor *cursor)
{
    struct track *token = cursor->token;
    struct ring *ring = &token->ring;
    struct arena *arena = &cursor->view.arena;
    size_t count = token->function->layout.param_count;
    struct decoded *added = arena_array(arena, sizeof *added + count * sizeof *added->args, 1);
    added->items = ARENA_NEW(arena, struct buffer, count);
    for (size_t i = 0; i < count; i++)
        added->items[i].arena = arena;
    added->call = view_blank_call(&cursor->view, token->entity, added->args);
    added->next = ring->latest == NULL ? added : ring->latest->next;
    if (ring->latest != NULL)
        ring->latest->next = added;
    ring->unmade--;
    return ring->latest = added;
}
