#include "model/visit/round_periods.h"

#include "compress/series_periods.h"
#include "model/visit/visit_state.h"

/* A longer round pays only if there are this many of it. */
enum { FEWEST_LONGER_ROUNDS = 4 };

/* Takes the longest period that leaves enough rounds. */
struct forecast forecast_reading(struct reading reading, uint64_t most)
{
    struct series_period period;
    for (bool has_one = series_period_first(reading.series, reading.position, &period); has_one;
         has_one = series_period_next(&period)) {
        struct forecast forecast = {smaller(most, period.extent / reading.count),
                                    period.length / common_divisor(period.length, reading.count)};
        if ((period.drift == 0 || reading.may_drift) && forecast.multiple <= forecast.rounds / FEWEST_LONGER_ROUNDS)
            return forecast;
    }
    return (struct forecast){0, 1};
}

/* While trip counts vary from round to round, one round says little of the series inside those loops. So a body that
 * needs a longer round ends the search. */
static struct forecast forecast_all(const struct round_logs *logs, const struct round *round, uint64_t most)
{
    struct forecast all = {most, 1};
    const struct logged *things = round_things(logs, round);
    for (const struct logged *thing = things; thing < things + round->things.count && all.rounds > 0; thing++) {
        struct walked_symbol *symbol = thing->thing;
        for (size_t c = 0; thing->kind == LOGGED_SYMBOL && c < thing->count; c++) {
            uint64_t before = logged_before(logs, round, thing, c), count = logged_now(thing, c) - before;
            if (count == 0)
                continue;
            struct forecast own = forecast_reading(
                (struct reading){&symbol->reader->columns[c], before, count, symbol->drifting_columns >> (c & 63) & 1},
                most);
            all = (struct forecast){smaller(all.rounds, own.rounds), larger(all.multiple, own.multiple)};
            if (own.multiple > 1 && symbol->children != NULL)
                return all;
        }
    }
    return all;
}

struct forecast forecast_rounds(const struct round_logs *logs, const struct round *round, uint64_t most)
{
    struct forecast forecast = forecast_all(logs, round, most);
    /* One series may end too soon for another's long period, which then has to make do with a shorter one. */
    while (forecast.rounds > 0 && forecast.multiple > forecast.rounds / FEWEST_LONGER_ROUNDS)
        forecast = forecast_all(logs, round, forecast.rounds);
    return forecast;
}
