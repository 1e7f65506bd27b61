#include "compress/cyclic_lists.h"

enum { LONGEST_CYCLE = 64, MOST_DIMENSIONS = 8, MOST_CHECKED = 8 * LONGEST_CYCLE };

static int64_t step_after(const struct series *series, uint64_t index, uint64_t period)
{
    return wrapping_sub(series_at(series, (index + 1) % period), series_at(series, index));
}

static struct slice expand_list(struct arena *arena, const struct series *series, uint64_t period)
{
    struct buffer out = {.arena = arena};
    write_signed(&out, series->first);
    write_unsigned(&out, period + 1);
    for (uint64_t i = 0; i < period; i++) {
        write_unsigned(&out, SERIES_STEP);
        write_signed(&out, step_after(series, i, period));
    }
    write_unsigned(&out, period << 2 | SERIES_REPEAT);
    write_unsigned(&out, SERIES_ENDLESS);
    return buffer_slice(&out);
}

struct slice expand_cyclic_list(struct arena *arena, struct slice series)
{
    /* The first value, the count, two steps and a repeat. */
    enum { SHORTEST_CYCLIC = 1 + 1 + 2 * 2 + 2 };
    if (series.size > MOST_CHECKED || series.size < SHORTEST_CYCLIC)
        return series;
    struct series parsed = series_parse(arena, series);
    uint64_t start, period, runs = 1;
    series_tail(&parsed, &start, &period);
    if (period < 2 || period > LONGEST_CYCLE || !series_has_period(&parsed, period, UINT64_MAX))
        return series;
    for (uint64_t i = 1; i < period; i++)
        runs += step_after(&parsed, i, period) != step_after(&parsed, i - 1, period);
    /* A list that is mostly one stride is far smaller as it is, and tends to lengthen with the job. */
    return period <= 4 * runs ? expand_list(arena, &parsed, period) : series;
}

static uint64_t items_in_arrays(const struct series *lengths, uint64_t arrays)
{
    uint64_t items = 0;
    for (uint64_t i = 0; i < arrays; i++)
        items += series_at(lengths, i) < 0 ? 0 : (uint64_t)series_at(lengths, i);
    return items;
}

bool columns_have_period(const struct series *columns, bool is_array, size_t width, uint64_t calls)
{
    if (is_array && !series_has_period(columns, calls, UINT64_MAX))
        return false;
    uint64_t values = is_array ? items_in_arrays(columns++, calls) : calls;
    for (size_t c = 0; c < width; c++)
        if (!series_has_period(&columns[c], values, UINT64_MAX))
            return false;
    return true;
}

struct slice expand_cyclic_array(struct arena *arena, struct slice items, struct slice lengths, uint64_t count)
{
    if (items.size > MOST_CHECKED || lengths.size > MOST_CHECKED)
        return items;
    struct series parsed = series_parse(arena, items), length = series_parse(arena, lengths);
    uint64_t period = (uint64_t)length.first;
    bool alike = series_is_constant(&length) && period >= 2 && period <= MOST_DIMENSIONS && count >= period &&
                 series_has_period(&parsed, period, count);
    return alike ? expand_list(arena, &parsed, period) : expand_cyclic_list(arena, items);
}

/* Writes the next `count` differences as steps and runs, and returns the number of operations. */
static uint64_t write_runs(struct series_reader *reader, uint64_t count, struct buffer *out)
{
    uint64_t operations = 0;
    for (uint64_t length; count > 0; count -= length, operations++) {
        int64_t delta = wrapping_sub(series_peek(reader), reader->value);
        for (length = 0; length < count && wrapping_sub(series_peek(reader), reader->value) == delta; length++)
            series_next(reader);
        write_unsigned(out, length == 1 ? SERIES_STEP : SERIES_RUN);
        write_signed(out, delta);
        if (length > 1)
            write_unsigned(out, length);
    }
    return operations;
}

struct slice expand_blocks(struct arena *arena, struct slice series)
{
    enum { MOST_OPERATIONS = 96, MOST_VALUES = 4096 };
    if (series.size > (size_t)MOST_OPERATIONS * VARINT_MAX)
        return series;
    struct series parsed = series_parse(arena, series);
    uint64_t start, period;
    series_tail(&parsed, &start, &period);
    bool has_blocks = false;
    for (size_t i = 0; i < parsed.count; i++)
        has_blocks |= parsed.ops[i].kind == SERIES_BLOCK;
    if (!has_blocks || start > MOST_VALUES || period > MOST_VALUES)
        return series;
    struct series_reader reader;
    series_read(arena, &parsed, &reader);
    series_next(&reader);
    struct buffer operations = {.arena = arena}, out = {.arena = arena};
    uint64_t before = write_runs(&reader, start - 1, &operations), repeated = write_runs(&reader, period, &operations);
    write_unsigned(&operations, repeated << 2 | SERIES_REPEAT);
    write_unsigned(&operations, SERIES_ENDLESS);
    write_signed(&out, parsed.first);
    write_unsigned(&out, before + repeated + 1);
    write_bytes(&out, operations.data, operations.size);
    return before + repeated < MOST_OPERATIONS ? buffer_slice(&out) : series;
}
