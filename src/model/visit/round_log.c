#include "model/visit/visit_state.h"

struct round *round_begin(struct round_logs *logs, const struct round *kept)
{
    struct round *pair = logs->pairs[logs->depth], *round = &pair[kept == pair];
    round->serial = ++logs->serial;
    round->things.count = round->numbers.count = 0;
    return logs->open[logs->depth++] = round;
}

void round_end(struct round_logs *logs)
{
    logs->depth--;
}

uint64_t logged_now(const struct logged *thing, size_t index)
{
    if (thing->kind == LOGGED_SYMBOL)
        return series_position(&((const struct walked_symbol *)thing->thing)->reader->readers[index]);
    return thing->kind == LOGGED_TRACK ? track_position(thing->thing) : ((const uint64_t *)thing->thing)[index];
}

void round_log(struct round_logs *logs, uint64_t *serial, enum logged_kind kind, void *thing, size_t count)
{
    for (size_t depth = logs->depth; depth-- > 0 && logs->open[depth]->serial > *serial;) {
        struct round *round = logs->open[depth];
        struct logged logged = {kind, thing, round->numbers.count, count};
        *VECTOR_PUSH(logs->arena, &round->things, struct logged) = logged;
        for (size_t i = 0; i < count; i++)
            *VECTOR_PUSH(logs->arena, &round->numbers, uint64_t) = logged_now(&logged, i);
    }
    *serial = logs->serial;
}

bool rounds_change_alike(const struct round_logs *logs, const struct round *first, const struct round *second,
                         bool has_new_files)
{
    const struct logged *earlier = round_things(logs, first), *later = round_things(logs, second);
    if (first->things.count != second->things.count)
        return false;
    for (size_t t = 0; t < first->things.count; t++) {
        bool is_same = earlier[t].thing == later[t].thing;
        if (earlier[t].kind != later[t].kind || earlier[t].count != later[t].count ||
            (!is_same && !(has_new_files && later[t].kind == LOGGED_WORDS)))
            return false;
        for (size_t i = 0; is_same && i < later[t].count; i++) {
            uint64_t between = logged_before(logs, second, &later[t], i);
            if (between - logged_before(logs, first, &earlier[t], i) != logged_now(&later[t], i) - between)
                return false;
        }
    }
    return true;
}

static void set_number(const struct logged *thing, size_t index, uint64_t number)
{
    if (thing->kind == LOGGED_WORDS) {
        ((uint64_t *)thing->thing)[index] = number;
    } else if (thing->kind == LOGGED_TRACK) {
        track_seek(thing->thing, number & INT64_MAX);
    } else {
        struct symbol_reader *reader = ((struct walked_symbol *)thing->thing)->reader;
        series_seek(&reader->columns[index], &reader->readers[index], number);
    }
}

void rounds_repeat(const struct round_logs *logs, const struct round *first, const struct round *second, uint64_t count)
{
    for (size_t t = 0; t < second->things.count; t++) {
        const struct logged *thing = &round_things(logs, second)[t];
        for (size_t i = 0; thing->thing == round_things(logs, first)[t].thing && i < thing->count; i++) {
            uint64_t now = logged_now(thing, i), change = now - logged_before(logs, second, thing, i);
            if (change != 0)
                set_number(thing, i, now + change * count);
        }
    }
}
