#include "compress/times/mean_times.h"

#include "base/sort.h"
#include "compress/times/log_scale.h"

enum { LEVEL_BITS = 7, MERGING_BITS = 30 };

/* Returns the unit in which values are stored. Stored numbers are integers, and a value may be far below 1. */
static double unit_of(enum mean_time_kind kind)
{
    return kind == MEAN_OF_STREAM ? 0x1p-8 : 0x1p-24;
}

struct slice mean_time_file_key(const struct series *columns, size_t count, int64_t row, uint8_t *room)
{
    uint8_t *end = room;
    for (size_t c = 0; c < count; c++)
        if (!series_is_constant(&columns[c]))
            end = store_varint(end, (uint64_t)series_at(&columns[c], (uint64_t)row & INT64_MAX));
    return (struct slice){room, (size_t)(end - room)};
}

struct mean_time mean_time_shared(struct arena *arena, uint32_t token, uint32_t size_class, struct bin calls,
                                  uint64_t streams)
{
    double value = calls.sum / calls.count, each = calls.count / (double)streams;
    struct mean_time_bin bin = {value, value, value, calls.count, each, streams, false};
    struct mean_time time = {token, size_class, MEAN_OF_STREAM, .bin_count = 1, arena_copy(arena, &bin, sizeof bin)};
    for (size_t i = 0; i < MEAN_OUTLIERS; i++)
        time.outliers[i] = (struct outlier_mean){value, each};
    return time;
}

int mean_time_compare(const void *left, const void *right)
{
    const struct mean_time *a = left, *b = right;
    if (a->token != b->token)
        return compare_numbers(a->token, b->token);
    if (a->size_class != b->size_class)
        return compare_numbers(a->size_class, b->size_class);
    if (a->kind != b->kind)
        return compare_numbers(a->kind, b->kind);
    if (a->file.size != b->file.size || a->file.size == 0)
        return compare_numbers(a->file.size, b->file.size);
    return memcmp(a->file.data, b->file.data, a->file.size);
}

const struct mean_time *mean_times_find(const struct mean_times *times, size_t token, size_t *count)
{
    size_t low = FIRST_INDEX_WHERE(i, 0, times->count, times->items[i].token >= token);
    for (*count = 0; low + *count < times->count && times->items[low + *count].token == token;)
        ++*count;
    return *count == 0 ? NULL : &times->items[low];
}

size_t mean_time_size(const struct mean_time *time)
{
    enum { HEAD_BYTES = 4 };
    if (time->kind == MEAN_OF_STREAM && time->bin_count == 1)
        return 0;
    return HEAD_BYTES + (time->kind != MEAN_OF_STREAM) + time->file.size + time->bin_count + time->membership.size;
}

static void write_levels(const struct mean_time *time, struct buffer *out)
{
    int64_t last = 0;
    for (const struct mean_time_bin *bin = time->bins; bin < time->bins + time->bin_count; bin++) {
        int64_t level = log_scale_code(bin->value / unit_of(time->kind), LEVEL_BITS);
        level = level > last ? level : last > 0 ? last : 1;
        write_unsigned(out, (uint64_t)(level - last));
        last = level;
    }
}

static void read_levels(struct input *input, struct mean_time *time)
{
    int64_t level = 0;
    for (struct mean_time_bin *bin = time->bins; bin < time->bins + time->bin_count; bin++) {
        level += (int64_t)read_below(input, (uint64_t)(((int64_t)LOG_SCALE_OCTAVES << LEVEL_BITS) - level));
        bin->value = log_scale_value(level, LEVEL_BITS) * unit_of(time->kind);
    }
}

static void write_bins(const struct mean_time *time, struct buffer *out)
{
    double unit = unit_of(time->kind);
    for (const struct mean_time_bin *bin = time->bins; bin < time->bins + time->bin_count; bin++) {
        bool is_single = bin->min == bin->max && bin->heaviest == bin->weight;
        write_unsigned(out, bin->streams << 2 | (uint64_t)bin->is_coarse << 1 | is_single);
        write_rounded(out, bin->value / unit, MERGING_BITS);
        write_rounded(out, bin->weight, MERGING_BITS);
        if (is_single)
            continue;
        write_rounded(out, bin->min / unit, MERGING_BITS);
        write_rounded(out, bin->max / unit, MERGING_BITS);
        write_rounded(out, bin->heaviest, MERGING_BITS);
    }
}

static void read_bins(struct input *input, struct mean_time *time)
{
    double unit = unit_of(time->kind);
    for (struct mean_time_bin *bin = time->bins; bin < time->bins + time->bin_count; bin++) {
        uint64_t head = read_unsigned(input);
        bin->streams = head >> 2;
        bin->is_coarse = head >> 1 & 1;
        bin->min = bin->max = bin->value = read_rounded(input) * unit;
        bin->heaviest = bin->weight = read_rounded(input);
        if (head & 1)
            continue;
        bin->min = read_rounded(input) * unit;
        bin->max = read_rounded(input) * unit;
        bin->heaviest = read_rounded(input);
    }
}

static void write_outliers(const struct mean_time *time, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count && time->kind == MEAN_OF_STREAM; i++) {
        write_rounded(out, time->outliers[i].value / unit_of(MEAN_OF_STREAM), MERGING_BITS);
        write_rounded(out, time->outliers[i].weight, MERGING_BITS);
    }
}

static void read_outliers(struct input *input, size_t count, struct mean_time *time)
{
    for (size_t i = 0; i < count && time->kind == MEAN_OF_STREAM; i++) {
        time->outliers[i].value = read_rounded(input) * unit_of(MEAN_OF_STREAM);
        time->outliers[i].weight = read_rounded(input);
    }
}

void mean_times_write(const struct mean_times *times, bool final, struct buffer *out)
{
    size_t count = 0;
    for (size_t i = 0; i < times->count; i++)
        count += !final || mean_time_size(&times->items[i]) > 0;
    write_unsigned(out, count);
    if (!final) {
        write_rounded(out, times->job_length, MERGING_BITS);
        write_unsigned(out, times->outlier_count);
        for (size_t i = 0; i < times->outlier_count; i++)
            write_unsigned(out, times->outliers[i]);
    }
    uint32_t token = 0;
    for (size_t i = 0; i < times->count; i++) {
        const struct mean_time *time = &times->items[i];
        if (final && mean_time_size(time) == 0)
            continue;
        write_unsigned(out, (uint64_t)(time->token - token) << 2 | time->kind);
        write_unsigned(out, time->size_class);
        if (time->kind != MEAN_OF_STREAM)
            write_slice(out, time->file);
        write_unsigned(out, time->bin_count);
        (final ? write_levels : write_bins)(time, out);
        if (time->bin_count > 1)
            write_bytes(out, time->membership.data, time->membership.size);
        write_outliers(time, final ? 0 : times->outlier_count, out);
        token = time->token;
    }
}

struct mean_times mean_times_read(struct input *input, bool final, size_t entities)
{
    struct mean_times times = {.are_known = true, .count = read_count(input)};
    if (!final) {
        times.job_length = read_rounded(input);
        times.outlier_count = read_below(input, MEAN_OUTLIERS + 1);
        for (size_t i = 0; i < times.outlier_count; i++)
            times.outliers[i] = read_unsigned(input);
    }
    times.items = ARENA_NEW(input->arena, struct mean_time, times.count);
    uint64_t token = 0;
    for (struct mean_time *time = times.items; time < times.items + times.count; time++) {
        uint64_t head = read_unsigned(input);
        token += head >> 2;
        if (token >= entities || (head & 3) >= MEAN_TIME_KINDS)
            input_damaged(input);
        time->token = (uint32_t)token;
        time->kind = (enum mean_time_kind)(head & 3);
        time->size_class = (uint32_t)read_below(input, SIZE_CLASS_COUNT);
        if (time->kind != MEAN_OF_STREAM)
            time->file = read_slice(input);
        time->bin_count = read_count(input);
        if (time->bin_count == 0 || (time > times.items && mean_time_compare(time - 1, time) >= 0))
            input_damaged(input);
        time->bins = ARENA_NEW(input->arena, struct mean_time_bin, time->bin_count);
        (final ? read_levels : read_bins)(input, time);
        if (time->bin_count > 1)
            time->membership = series_skip(input);
        read_outliers(input, times.outlier_count, time);
    }
    return times;
}
