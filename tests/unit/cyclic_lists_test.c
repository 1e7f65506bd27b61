/* Rewriting a series for merging must not change its values. */
#include "harness.h"

#include "compress/column.h"
#include "compress/cyclic_lists.h"

static bool has_block(const struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        if (series->ops[i].kind == SERIES_BLOCK)
            return true;
    return false;
}

static void expanded_blocks_keep_their_values(void)
{
    int expanded = 0;
    for (int trial = 0; trial < trials(300); trial++, renew_arenas()) {
        uint64_t period = random_between(1, 120), count = random_between(1, 4 * period), drift = random_between(0, 2);
        uint64_t *values = ARENA_NEW(&plain_arena, uint64_t, count), bits = random_between(1, 64);
        struct column column = {0};
        for (uint64_t i = 0; i < count; i++) {
            values[i] = i >= period                     ? values[i - period] + drift
                        : i > 1 && random_between(0, 1) ? 2 * values[i - 1] - values[i - 2]
                                                        : random_bits() >> (64 - bits);
            column_append(&plain_arena, &column, (int64_t)values[i], 1);
        }
        struct slice packed = column_series(&plain_arena, &column, &plain_arena);
        struct series before = series_parse(&plain_arena, packed);
        struct series after = series_parse(&plain_arena, expand_blocks(&plain_arena, packed));
        for (uint64_t i = 0; i < count; i++)
            CU_ASSERT_EQUAL_FATAL((uint64_t)series_at(&after, i), values[i]);
        CU_ASSERT(count > 90 || !has_block(&after));
        expanded += has_block(&before) && !has_block(&after);
    }
    CU_ASSERT(expanded > 0);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(expanded_blocks_keep_their_values)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
