#include "analyze/counters/darshan_record.h"

#include "base/command/string_table.h"

#include <endian.h>

const enum counter TIME_COUNTERS[TIME_COUNTER_COUNT] = {C_TIME, C_TIME_WRITE, C_META_TIME, C_WAIT_TIME};

struct record record_of(struct arena *arena, const struct module *module, const char *name, int64_t rank)
{
    return (struct record){module, name, rank,           rank,
                           1,      1,    .arena = arena, .values = ARENA_NEW(arena, int64_t, module->column_count + 1)};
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

/* Adds to the count of one value. A value that is not among the most common keeps its count in sum->uncommon, so that
 * the result does not depend on the order of the records. */
static void add_common_value(struct record *sum, enum counter counter, size_t width, const int64_t *value,
                             int64_t count)
{
    enum { MOST_UNCOMMON = 1 << 18 };
    int64_t *top = &COUNTER(sum, counter), *counts = top + COMMON_SHOWN * width, lost[WIDEST_ACCESS];
    size_t size = width * sizeof *value, at = 0;
    while (at < COMMON_SHOWN - 1 && memcmp(top + at * width, value, size) != 0)
        at++;
    memcpy(lost, top + at * width, size);
    int64_t lost_count = counts[at];
    memmove(top + at * width, top + (at + 1) * width, (COMMON_SHOWN - 1 - at) * size);
    memmove(counts + at, counts + at + 1, (COMMON_SHOWN - 1 - at) * sizeof *counts);
    memset(top + (COMMON_SHOWN - 1) * width, 0, size);
    counts[COMMON_SHOWN - 1] = 0;
    if (memcmp(lost, value, size) == 0) {
        insert_if_common(top, width, value, wrapping_add(count, lost_count));
        return;
    }
    /* The value and the least common one compete for the last place. */
    add_to(&count, (int64_t)table_get(sum->arena, &sum->uncommon, hash_bytes(value, size, counter)));
    bool wins = goes_before(value, count, lost, lost_count, width);
    insert_if_common(top, width, wins ? value : lost, wins ? count : lost_count);
    if ((wins ? lost_count : count) != 0 && sum->uncommon.count < MOST_UNCOMMON)
        table_put(sum->arena, &sum->uncommon, hash_bytes(wins ? lost : value, size, counter),
                  (uint64_t)(wins ? lost_count : count));
}

static void add_most_common(struct record *sum, const struct record *part, enum counter counter, size_t width,
                            uint64_t weight)
{
    const int64_t *top = &COUNTER(part, counter), *counts = top + COMMON_SHOWN * width;
    for (size_t i = 0; i < COMMON_SHOWN && counts[i] != 0; i++)
        add_common_value(sum, counter, width, top + i * width, wrapping_mul(counts[i], weight));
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
