/* Sends arrays through a column, and compares every way of reading the stored series with the array. */
#include "harness.h"

#include "compress/column.h"
#include "compress/series_walk.h"

enum { MOST_VALUES = 1 << 21, PROBES = 100 };

static int64_t values[MOST_VALUES], sums[MOST_VALUES + 1];
static size_t length;

static void add(int64_t value)
{
    if (length < MOST_VALUES)
        values[length++] = value;
}

static void add_random(size_t count, uint64_t mask)
{
    while (count-- > 0)
        add((int64_t)(random_bits() & mask));
}

/* Plays the last `period` values again, for `count` values, each round `shift` higher. */
static void add_rounds(size_t period, size_t count, int64_t shift)
{
    while (count-- > 0)
        add(wrapping_add(values[length - period], shift));
}

/* Loops nested `depth` deep, each with a random stride and trip count. */
static void add_nest(int depth, uint64_t fewest_trips, uint64_t most_trips)
{
    size_t start = length;
    add_random(1, UINT32_MAX);
    while (depth-- > 0)
        add_rounds(length - start, (length - start) * random_between(fewest_trips - 1, most_trips - 1),
                   (int64_t)random_between(1, 1 << 20));
}

static void add_mixture(int pieces)
{
    size_t start = length;
    add_random(1, 0xff);
    while (pieces-- > 0) {
        size_t period = random_between(1, smaller(length - start, (uint64_t)1 << random_between(0, 11)));
        switch (random_between(0, 4)) {
        case 0:
            add_random(random_between(1, 1 << random_between(0, 11)), UINT64_MAX >> random_between(0, 63));
            break;
        case 1:
            add_random(random_between(1, 300), 1);
            break;
        case 2:
            add_nest((int)random_between(1, 4), 2, 5);
            break;
        case 3:
            add_rounds(period, random_between(1, 5 * period), 0);
            break;
        default:
            add_rounds(period, random_between(1, 2000), (int64_t)random_bits() >> random_between(0, 63));
        }
    }
}

/* As the recorder does it. */
static void record(struct column *column, int64_t value)
{
    if (!column_continue(column, value) && !column_follow(&logged_arena, column, value))
        column_append(&logged_arena, column, value, 1);
    arena_commit(&logged_arena);
}

static struct slice stored(const struct arena *arena, const struct column *column)
{
    return column_series(arena, column, &plain_arena);
}

static bool starts_with_values(struct slice bytes, size_t count)
{
    struct series series = series_parse(&plain_arena, bytes);
    struct series_reader reader;
    series_read(&plain_arena, &series, &reader);
    for (size_t i = 0; i < count; i++)
        if (series_next(&reader) != values[i])
            return false;
    return true;
}

static void check_random_access(struct slice bytes)
{
    struct series series = series_parse(&plain_arena, bytes);
    for (size_t i = 0; i < length; i++)
        sums[i + 1] = wrapping_add(sums[i], values[i]);
    for (size_t probe = 0; probe < smaller(PROBES, length); probe++) {
        size_t i = length <= PROBES ? probe : probe == 0 ? length - 1 : random_between(0, length - 1);
        CU_ASSERT_EQUAL_FATAL(series_at(&series, i), values[i]);
        CU_ASSERT_EQUAL_FATAL(series_sum(&series, i + 1), sums[i + 1]);
    }
}

static void check_equal_runs(struct slice bytes)
{
    struct series series = series_parse(&plain_arena, bytes);
    struct series_reader reader;
    series_read(&plain_arena, &series, &reader);
    bool same = true;
    for (size_t i = 0; i < length;) {
        uint64_t most = smaller(length - i, random_between(1, 1000)), taken = series_next_equal(&reader, most);
        same &= taken >= 1 && taken <= most;
        for (; same && taken > 0; taken--)
            same = values[i++] == reader.value;
        CU_ASSERT_FATAL(same);
    }
}

/* Checks and forgets the values, and returns their stored size. */
static size_t round_trip(void)
{
    renew_arenas();
    struct column *column = ARENA_NEW(&logged_arena, struct column, 1), copy = {0};
    for (size_t i = 0; i < length; i++)
        record(column, values[i]);
    CU_ASSERT_EQUAL(column_length(&logged_arena, column), length);

    struct slice bytes = stored(&logged_arena, column);
    struct input input = input_of(&plain_arena, bytes);
    CU_ASSERT_EQUAL(series_skip(&input).size, bytes.size);
    CU_ASSERT(starts_with_values(bytes, length));
    check_random_access(bytes);
    check_equal_runs(bytes);
    column_append_series(&plain_arena, &copy, bytes, length);
    CU_ASSERT(starts_with_values(stored(&plain_arena, &copy), length));
    length = 0;
    return bytes.size;
}

static void every_short_sequence(void)
{
    for (unsigned count = 1, all = 3; count <= 7; count++, all *= 3) {
        for (unsigned code = 0; code < all; code++) {
            for (unsigned digits = code; length < count; digits /= 3)
                add(digits % 3);
            round_trip();
        }
    }
}

static void constants_and_strides_take_a_few_bytes(void)
{
    add(42);
    add_rounds(1, 1000000, 0);
    ASSERT_AT_MOST(round_trip(), 2);
    add(-7);
    add_rounds(1, 1000000, 4096);
    ASSERT_AT_MOST(round_trip(), 6);
}

/* A level of two trips has no repeated difference, so the bound starts at three. */
static void nested_strides_grow_with_depth_only(void)
{
    for (int depth = 1; depth <= 6; depth++) {
        for (int trial = 0; trial < trials(30); trial++) {
            add_nest(depth, 3, depth <= 3 ? 30 : 7);
            ASSERT_AT_MOST(round_trip(), 8 + 12 * depth);
        }
    }
}

static void short_periods_are_stored_once(void)
{
    for (size_t period = 2; period < 3000; period += 1 + period / 4) {
        add_random(period, 0xffff);
        add_rounds(period, 100 * period + period / 3, 0);
        ASSERT_AT_MOST(round_trip(), period <= 200 ? 16 + 4 * period : 4000 + 7 * period);
    }
}

static void a_period_of_100000_folds(void)
{
    enum { PERIOD = 100000, ROUNDS = 12 };
    for (unsigned bits = 1; bits <= 16; bits *= 4) {
        add_random(PERIOD, (1U << bits) - 1);
        add_rounds(PERIOD, (ROUNDS - 1) * PERIOD + 777, bits == 16 ? 1 << 20 : 0);
        ASSERT_AT_MOST(round_trip(), 1.5 * PERIOD * bits / 8);
    }
}

static void random_values_cost_their_entropy(void)
{
    enum { COUNT = 50000 };
    static const unsigned WIDTHS[] = {1, 2, 5, 20, 40, 64};
    for (size_t i = 0; i < COUNT_OF(WIDTHS); i++) {
        add_random(COUNT, UINT64_MAX >> (64 - WIDTHS[i]));
        ASSERT_AT_MOST(round_trip(), COUNT * (WIDTHS[i] + 0.4) / 8);
    }
    add_random(COUNT, 0x3ff << 12);
    ASSERT_AT_MOST(round_trip(), COUNT * 10.4 / 8);
    for (add(0); length < COUNT;)
        add(values[length - 1] + (int64_t)random_between(1000, 1063));
    ASSERT_AT_MOST(round_trip(), COUNT * 6.4 / 8);
}

static void values_wrap_at_64_bits(void)
{
    static const int64_t EDGES[] = {INT64_MIN, INT64_MIN + 1, -1, 0, 1, INT64_MAX - 1, INT64_MAX};
    add(INT64_MAX - 5);
    add_rounds(1, 1000, INT64_MAX / 3);
    ASSERT_AT_MOST(round_trip(), 24);
    for (size_t count = 1; count < 5000; count += 1 + count / 3) {
        while (length < count)
            add(EDGES[random_between(0, COUNT_OF(EDGES) - 1)]);
        round_trip();
    }
}

static void mixtures(void)
{
    for (int trial = 0; trial < trials(400); trial++) {
        add_mixture((int)random_between(1, 30));
        round_trip();
    }
}

static void runs_longer_than_32_bits(void)
{
    const uint64_t run = (uint64_t)5 << 32;
    struct column column = {0};
    for (int64_t i = 0; i < 100; i++)
        column_append(&plain_arena, &column, i % 3, run);
    CU_ASSERT_EQUAL(column_length(&plain_arena, &column), 100 * run);
    struct series series = series_parse(&plain_arena, stored(&plain_arena, &column));
    CU_ASSERT_EQUAL(series_at(&series, 98 * run - 1), 1);
    CU_ASSERT_EQUAL(series_at(&series, 98 * run), 2);
    CU_ASSERT_EQUAL(series_sum(&series, 100 * run), (int64_t)(99 * run));
}

enum { KINDS = 5 };

/* Like the choices of a grid's ranks: loops within loops, with other kinds at their edges. */
static void add_choices(void)
{
    add_random(random_between(1, 3), 3);
    for (uint64_t depth = random_between(1, 5); depth > 0 && length < 20000; depth--) {
        size_t period = random_between(1, length);
        add_rounds(period, period * random_between(0, 9) + random_between(0, 2), 0);
        add_random(random_between(0, depth == 1 ? 2000 : 3), 3);
        add(KINDS - 1);
    }
}

static struct slice series_of_values(size_t from)
{
    struct column column = {0};
    for (size_t i = from; i < length; i++)
        column_append(&plain_arena, &column, values[i], 1);
    return stored(&plain_arena, &column);
}

static void ranges_are_tallied(void)
{
    for (int trial = 0; trial < trials(1000); trial++, length = 0) {
        renew_arenas();
        add_choices();
        struct series series = series_parse(&plain_arena, series_of_values(0));
        uint64_t from = random_between(0, length), to = random_between(from, length), counts[KINDS] = {0};
        series_count_values(&plain_arena, &series, (struct series_range){from, to, 0}, 1, counts, KINDS);
        for (size_t i = from; i < to; i++)
            counts[values[i]]--;
        CU_ASSERT_FATAL(memcmp(counts, (const uint64_t[KINDS]){0}, sizeof counts) == 0);
    }
}

static void mapped_series_are_joined(void)
{
    for (int trial = 0; trial < trials(1000); trial++, length = 0) {
        renew_arenas();
        struct column joined = {0};
        for (int side = 0; side < 3; side++) {
            size_t start = length, map[KINDS];
            for (size_t kind = 0; kind < KINDS; kind++)
                map[kind] = random_between(0, trial % 4);
            add_choices();
            column_append_mapped(&plain_arena, &joined, series_of_values(start), length - start, map, KINDS);
            for (size_t i = start; i < length; i++)
                values[i] = (int64_t)map[values[i]];
        }
        CU_ASSERT_EQUAL(column_length(&plain_arena, &joined), length);
        CU_ASSERT_FATAL(starts_with_values(stored(&plain_arena, &joined), length));
    }
}

/* One run at a time, this would not end. */
static void a_trillion_rounds_are_joined_and_tallied(void)
{
    const uint64_t rounds = 1000000000000, count = 4 * rounds;
    struct column joined = {0};
    uint64_t counts[KINDS] = {0};
    for (int i = 0; i < 40; i++)
        add(i % 4 == 3 ? 0 : i % 4 + 1);
    struct slice half = series_of_values(0);
    length = 0;
    column_append_series(&plain_arena, &joined, half, count);
    column_append_series(&plain_arena, &joined, half, count);
    ASSERT_AT_MOST(stored(&plain_arena, &joined).size, half.size);
    struct series series = series_parse(&plain_arena, stored(&plain_arena, &joined));
    series_count_values(&plain_arena, &series, (struct series_range){1, 2 * count, 0}, 1, counts, KINDS);
    CU_ASSERT(counts[0] == 2 * rounds && counts[1] == 2 * rounds - 1 && counts[3] == 2 * rounds && counts[4] == 0);
}

static void a_pattern_after_noise_still_folds(void)
{
    enum { NOISE = 5000 };
    for (size_t period = 1; period < 200; period += 1 + period / 3) {
        add_random(NOISE, 0xffff);
        add_rounds(period, 100000, 0);
        add_random(NOISE, 0xffff);
        add_nest(3, 20, 30);
        ASSERT_AT_MOST(round_trip(), 2 * NOISE * 2 + 1500);
    }
}

/* A killed process leaves an uncommitted append. Rolling it back must give the column as it was before. */
static void rollback_drops_the_last_append(void)
{
    for (int trial = 0; trial < trials(300); trial++, length = 0) {
        renew_arenas();
        add_mixture(8);
        struct column *column = ARENA_NEW(&logged_arena, struct column, 1);
        size_t kept = random_between(1, length);
        for (size_t i = 0; i < kept; i++)
            record(column, values[i]);
        for (size_t i = kept; i < length; i++)
            column_append(&logged_arena, column, values[i], 1);
        arena_rollback(&logged_arena);
        CU_ASSERT_EQUAL(column_length(&logged_arena, column), kept);
        CU_ASSERT(starts_with_values(stored(&logged_arena, column), kept));
    }
}

static bool parses(struct slice bytes)
{
    static jmp_buf jump;
    if (!ARENA_TRY(&plain_arena, jump))
        return false;
    series_parse(&plain_arena, bytes);
    return true;
}

static void truncated_series_are_refused(void)
{
    struct column column = {0};
    add_mixture(12);
    for (size_t i = 0; i < length; i++)
        column_append(&plain_arena, &column, values[i], 1);
    length = 0;
    struct slice bytes = stored(&plain_arena, &column);
    CU_ASSERT(parses(bytes));
    for (size_t size = 0; size < bytes.size; size += 1 + size / 50)
        CU_ASSERT_FALSE(parses((struct slice){bytes.data, size}));
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(every_short_sequence),
        TEST(constants_and_strides_take_a_few_bytes),
        TEST(nested_strides_grow_with_depth_only),
        TEST(short_periods_are_stored_once),
        TEST(a_period_of_100000_folds),
        TEST(random_values_cost_their_entropy),
        TEST(values_wrap_at_64_bits),
        TEST(mixtures),
        TEST(runs_longer_than_32_bits),
        TEST(ranges_are_tallied),
        TEST(mapped_series_are_joined),
        TEST(a_trillion_rounds_are_joined_and_tallied),
        TEST(a_pattern_after_noise_still_folds),
        TEST(rollback_drops_the_last_append),
        TEST(truncated_series_are_refused),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
