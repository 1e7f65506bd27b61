#include "analyze/counters/darshan_record.h"

#include "base/command/string_table.h"

#include <endian.h>

const enum counter TIME_COUNTERS[TIME_COUNTER_COUNT] = {C_TIME, C_TIME_WRITE, C_META_TIME, C_WAIT_TIME};

struct record record_of(struct arena *arena, const struct module *module, const char *name, int64_t rank)
{
    return (struct record){
        module, name, rank, rank, 1, 1, .values = ARENA_NEW(arena, int64_t, module->column_count + 1)};
}

static void mix(uint64_t state[3], const uint8_t block[24])
{
    static const int SHIFTS[] = {43, 9, 8, 38, 23, 5, 35, 49, 11, 12, 18, 22};
    uint64_t words[3];
    memcpy(words, block, sizeof words);
    for (size_t i = 0; i < 3; i++)
        state[i] += le64toh(words[i]);
    for (size_t i = 0; i < COUNT_OF(SHIFTS); i++) {
        uint64_t next = state[(i + 1) % 3], last = state[(i + 2) % 3];
        state[i % 3] = (state[i % 3] - next - last) ^ (i % 3 == 1 ? last << SHIFTS[i] : last >> SHIFTS[i]);
    }
}

/* Bob Jenkins's 64-bit hash, so that a name has the id that it has in a Darshan log. */
uint64_t record_id(const char *name)
{
    uint64_t state[3] = {0, 0, 0x9e3779b97f4a7c13U};
    uint8_t block[24] = {0};
    size_t size = strlen(name), left = size;
    for (; left >= sizeof block; left -= sizeof block, name += sizeof block)
        mix(state, (const uint8_t *)name);
    for (size_t i = 0; i < left; i++)
        block[i + (i >= 16)] = (uint8_t)name[i];
    state[2] += size;
    mix(state, block);
    return state[2];
}

static int64_t value_of(const struct record *record, enum counter counter)
{
    return module_has(record->module, counter) ? COUNTER(record, counter) : 0;
}

int64_t record_bytes(const struct record *record)
{
    return wrapping_add(value_of(record, C_BYTES), value_of(record, C_BYTES_WRITE));
}

int64_t record_nanoseconds(const struct record *record)
{
    return wrapping_add(wrapping_add(value_of(record, C_TIME), value_of(record, C_TIME_WRITE)),
                        value_of(record, C_META_TIME));
}

int64_t record_overlap(const struct record *record)
{
    return wrapping_add(wrapping_add(record->overlaps[0], record->overlaps[1]), record->overlaps[2]);
}

double record_seconds(const struct record *record, size_t column)
{
    if (record->module->columns[column].counter != C_VARIANCES)
        return (double)record->values[column] / 1e9;
    double squares = record->variances[column - record->module->column_of[C_VARIANCES]].squares;
    return record->parts == 0 ? 0 : squares / (double)record->parts;
}

static bool goes_before(const int64_t *value, int64_t count, const int64_t *other, int64_t other_count, size_t width)
{
    size_t i = 0;
    while (i + 1 < width && value[i] == other[i])
        i++;
    return count != other_count ? count > other_count : value[i] > other[i];
}

void insert_if_common(int64_t *top, size_t width, const int64_t *value, int64_t count)
{
    int64_t *counts = top + COMMON_SHOWN * width;
    size_t at = 0;
    while (at < COMMON_SHOWN && !goes_before(value, count, top + at * width, counts[at], width))
        at++;
    if (at == COMMON_SHOWN || value[0] == 0)
        return;
    memmove(top + (at + 1) * width, top + at * width, (COMMON_SHOWN - 1 - at) * width * sizeof *top);
    memmove(counts + at + 1, counts + at, (COMMON_SHOWN - 1 - at) * sizeof *counts);
    memcpy(top + at * width, value, width * sizeof *top);
    counts[at] = count;
}

/* Returns the place of a value among the most common, or COMMON_SHOWN. */
static size_t place_among(const int64_t *top, size_t width, const int64_t *value)
{
    size_t at = 0;
    while (at < COMMON_SHOWN && memcmp(top + at * width, value, width * sizeof *value) != 0)
        at++;
    return at;
}

static void keep_uncommon(struct record *sum, uint64_t key, int64_t count)
{
    enum { MOST_UNCOMMON = 1 << 18 };
    sum->has_uncommon |= count != 0;
    if (count != 0 && sum->arena != NULL && sum->uncommon.count < MOST_UNCOMMON)
        table_put(sum->arena, &sum->uncommon, key, (uint64_t)count);
}

/* Picks the most common values from those of a sum and of a part. */
static void merge_most_common(struct record *sum, const struct record *part, enum counter counter, size_t width,
                              uint64_t weight)
{
    int64_t *top = &COUNTER(sum, counter), all[2 * COMMON_SHOWN * WIDEST_ACCESS], counts[2 * COMMON_SHOWN];
    const int64_t *own = &COUNTER(part, counter);
    size_t size = width * sizeof *top, count = COMMON_SHOWN;
    memcpy(all, top, COMMON_SHOWN * size);
    memcpy(counts, top + COMMON_SHOWN * width, COMMON_SHOWN * sizeof *counts);
    for (size_t i = 0; i < COMMON_SHOWN && own[COMMON_SHOWN * width + i] != 0; i++) {
        size_t at = place_among(top, width, own + i * width);
        if (at == COMMON_SHOWN) {
            memcpy(all + (at = count++) * width, own + i * width, size);
            counts[at] = (int64_t)table_get(sum->arena, &sum->uncommon, hash_bytes(own + i * width, size, counter));
        }
        add_to(&counts[at], wrapping_mul(own[COMMON_SHOWN * width + i], weight));
    }
    memset(top, 0, COMMON_SHOWN * (size + sizeof *top));
    for (size_t i = 0; i < count; i++)
        insert_if_common(top, width, all + i * width, counts[i]);
    for (size_t i = 0; i < count; i++)
        if (place_among(top, width, all + i * width) == COMMON_SHOWN)
            keep_uncommon(sum, hash_bytes(all + i * width, size, counter), counts[i]);
}

/* If the sum forgets uncommon values, one that loses against it on the first of some like ranks loses on each. */
static void add_most_common(struct record *sum, const struct record *part, enum counter counter, size_t width,
                            uint64_t weight)
{
    bool is_stepwise = sum->arena == NULL && weight > 1;
    merge_most_common(sum, part, counter, width, is_stepwise ? 1 : weight);
    if (!is_stepwise)
        return;
    int64_t *top = &COUNTER(sum, counter), old[COMMON_SHOWN * (WIDEST_ACCESS + 1)];
    const int64_t *own = &COUNTER(part, counter);
    size_t counts = COMMON_SHOWN * width;
    memcpy(old, top, (counts + COMMON_SHOWN) * sizeof *top);
    memset(top, 0, (counts + COMMON_SHOWN) * sizeof *top);
    for (size_t i = 0; i < COMMON_SHOWN; i++) {
        size_t at = place_among(own, width, old + i * width);
        int64_t more = at == COMMON_SHOWN ? 0 : wrapping_mul(own[counts + at], weight - 1);
        insert_if_common(top, width, old + i * width, wrapping_add(old[counts + i], more));
    }
}

/* Records come in the order of their first ranks, but the last rank decides the mode. */
static void add_plain_columns(struct record *sum, const struct record *part, uint64_t weight)
{
    int64_t last_rank = part->rank == SHARED_RANK ? 0 : part->last_rank;
    bool is_last = last_rank >= sum->last_rank;
    raise_to(&sum->last_rank, last_rank);
    for (size_t i = 0; i < sum->module->column_count; i++) {
        enum counter counter = sum->module->columns[i].counter;
        if (counter < C_MAX_BYTE)
            add_to(&sum->values[i], wrapping_mul(part->values[i], counter == C_FILE_MISALIGNED ? 1 : weight));
        else if (counter < C_OPEN_START)
            raise_to(&sum->values[i], part->values[i]);
        else if (counter < C_MODE)
            lower_to(&sum->values[i], part->values[i]);
        else if (counter == C_MODE
                     ? is_last
                     : counter < C_LONGEST && (sum->values[i] == 0 || (sum->values[i] == -1 && part->values[i] != 0)))
            sum->values[i] = part->values[i];
    }
}

static void add_to_variance(struct variance *variance, double value, uint64_t copies, uint64_t count)
{
    double deviation = (value - variance->mean) * (double)copies;
    variance->mean += deviation / (double)count;
    variance->squares += deviation * (value - variance->mean);
}

/* Updates the fastest and slowest rank and the variances. A shared record brings its own fastest and slowest rank. */
static void add_rank_extremes(struct record *sum, const struct record *part, uint64_t weight)
{
    for (int is_slowest = 0; is_slowest < 2; is_slowest++) {
        bool is_shared = part->rank == SHARED_RANK;
        int64_t time = is_shared ? COUNTER(part, C_FASTEST_TIME + is_slowest) : record_nanoseconds(part);
        int64_t *best = &COUNTER(sum, C_FASTEST_TIME + is_slowest), own[2] = {part->rank, record_bytes(part)};
        int64_t from = is_shared ? 0 : part->rank;
        if (sum->parts > weight &&
            (time == *best ? from >= sum->extremes_from[is_slowest] : (time < *best) == is_slowest))
            continue;
        sum->extremes_from[is_slowest] = from;
        *best = time;
        if (is_slowest)
            sum->slowest_overlap = is_shared ? part->slowest_overlap : record_overlap(part);
        memcpy(&COUNTER(sum, C_FASTEST + is_slowest), is_shared ? &COUNTER(part, C_FASTEST + is_slowest) : own,
               sizeof own);
    }
    add_to_variance(&sum->variances[0], (double)record_nanoseconds(part) / 1e9, weight, sum->parts);
    add_to_variance(&sum->variances[1], (double)record_bytes(part), weight, sum->parts);
}

void record_add(struct record *sum, const struct record *part)
{
    const struct module *module = sum->module;
    uint64_t weight = part->copies * (part->files / sum->files);
    sum->parts += weight;
    sum->opening_parts += value_of(part, C_OPENS) != 0 || value_of(part, C_OTHER_OPENS) != 0 ? weight : 0;
    add_plain_columns(sum, part, weight);
    for (size_t i = 0; i < TIME_COUNTER_COUNT; i++)
        add_to(&sum->overlaps[i], wrapping_mul(part->overlaps[i], weight));
    for (int is_write = 0; is_write < 2 && module_has(module, C_LONGEST); is_write++) {
        if (COUNTER(part, C_LONGEST + is_write) <= COUNTER(sum, C_LONGEST + is_write))
            continue;
        COUNTER(sum, C_LONGEST + is_write) = COUNTER(part, C_LONGEST + is_write);
        COUNTER(sum, C_LONGEST_SIZE + is_write) = COUNTER(part, C_LONGEST_SIZE + is_write);
    }
    if (module_has(module, C_COMMON_SIZES))
        add_most_common(sum, part, C_COMMON_SIZES, module->access_width, weight);
    if (module_has(module, C_COMMON_STRIDES))
        add_most_common(sum, part, C_COMMON_STRIDES, 1, weight);
    if (module_has(module, C_FASTEST))
        add_rank_extremes(sum, part, weight);
}

void record_write(struct buffer *out, const struct record *record)
{
    write_text(out, record->name);
    write_signed(out, record->rank);
    write_signed(out, record->last_rank - record->rank);
    write_unsigned(out, 2 * record->copies + record->has_own_files);
    write_unsigned(out, record->files);
    for (size_t i = 0; i < record->module->column_count; i++)
        write_signed(out, record->values[i]);
    for (size_t i = 0; i < TIME_COUNTER_COUNT; i++)
        write_signed(out, record->overlaps[i]);
}

void record_read(struct input *in, struct record *record)
{
    record->name = read_text(in);
    record->rank = read_signed(in);
    record->last_rank = record->rank + read_signed(in);
    record->copies = read_unsigned(in);
    record->has_own_files = record->copies % 2 != 0;
    record->copies /= 2;
    record->files = read_unsigned(in);
    for (size_t i = 0; i < record->module->column_count; i++)
        record->values[i] = read_signed(in);
    for (size_t i = 0; i < TIME_COUNTER_COUNT; i++)
        record->overlaps[i] = read_signed(in);
}
