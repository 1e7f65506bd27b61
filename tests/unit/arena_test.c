/* The arena's undo log and failures, and the table and numbers that live in an arena. */
#include "harness.h"

#include "base/bytes.h"
#include "base/hash_table.h"

static void rollback_returns_to_the_last_commit(void)
{
    enum { WORDS = 50 };
    uint64_t *words = ARENA_NEW(&logged_arena, uint64_t, WORDS), committed[WORDS] = {0};
    for (int round = 0; round < 200; round++) {
        for (uint64_t saves = random_between(1, 10 * ARENA_FREE_SAVES); saves > 0; saves--)
            arena_set(&logged_arena, &words[random_between(0, WORDS - 1)], random_bits());
        if (random_between(0, 1)) {
            memcpy(committed, words, sizeof committed);
            arena_commit(&logged_arena);
        }
        arena_rollback(&logged_arena);
        CU_ASSERT(memcmp(words, committed, sizeof committed) == 0);
    }
}

static void rollback_undoes_the_growth_of_a_vector(void)
{
    struct vector *vector = ARENA_NEW(&logged_arena, struct vector, 1);
    *VECTOR_PUSH(&logged_arena, vector, uint64_t) = 7;
    arena_commit(&logged_arena);
    struct vector before = *vector;
    uint64_t *items = vector_reserve(&logged_arena, vector, 1000, sizeof *items);
    CU_ASSERT_EQUAL(items[0], 7);
    arena_rollback(&logged_arena);
    CU_ASSERT(vector->items == before.items && vector->capacity == before.capacity);
}

static void reset_gives_zeroed_memory_again(void)
{
    static const uint8_t ZEROS[1 << 18];
    memset(arena_array(&plain_arena, sizeof ZEROS, 1), 0xff, sizeof ZEROS);
    size_t used = plain_arena.used;
    arena_reset(&plain_arena);
    CU_ASSERT(memcmp(arena_array(&plain_arena, sizeof ZEROS, 1), ZEROS, sizeof ZEROS) == 0);
    CU_ASSERT_EQUAL(plain_arena.used, used);
}

static bool allocates(size_t count, size_t size)
{
    static jmp_buf jump;
    if (!ARENA_TRY(&plain_arena, jump))
        return false;
    arena_array(&plain_arena, count, size);
    return true;
}

static void impossible_sizes_fail(void)
{
    CU_ASSERT_FALSE(allocates(plain_arena.reserved, 1));
    CU_ASSERT_FALSE(allocates(SIZE_MAX / 2 + 2, 2));
    CU_ASSERT(allocates(1000, 1000));
}

static void a_table_acts_like_an_array(void)
{
    enum { KEYS = 3000 };
    static uint64_t keys[KEYS], expected[KEYS];
    struct table table = {0};
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = i % 2 == 0 ? i << 20 : random_bits();
    for (int step = 1; step <= 200000; step++) {
        size_t i = random_between(0, KEYS - 1);
        CU_ASSERT_EQUAL_FATAL(table_get(&plain_arena, &table, keys[i]), expected[i]);
        expected[i] = random_between(0, 2);
        if (expected[i] == 0)
            table_remove(&plain_arena, &table, keys[i]);
        else
            table_put(&plain_arena, &table, keys[i], expected[i]);
        if (step % 70000 == 0) {
            table_clear(&plain_arena, &table);
            memset(expected, 0, sizeof expected);
        }
    }
    size_t present = 0;
    for (size_t i = 0; i < KEYS; i++)
        present += expected[i] != 0;
    CU_ASSERT_EQUAL(table.count, present);
}

static void numbers_are_leb128(void)
{
    static const uint8_t EXPECTED[] = {0xe5, 0x8e, 0x26, 0x03, 0xff, 0xff, 0xff,
                                       0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01};
    struct buffer out = {.arena = &plain_arena};
    write_unsigned(&out, 624485);
    write_signed(&out, -2);
    write_signed(&out, INT64_MIN);
    struct slice expected = {EXPECTED, sizeof EXPECTED};
    CU_ASSERT(slice_equal(buffer_slice(&out), expected));
    struct input input = input_of(&plain_arena, expected);
    CU_ASSERT_EQUAL(read_unsigned(&input), 624485);
    CU_ASSERT_EQUAL(read_signed(&input), -2);
    CU_ASSERT_EQUAL(read_signed(&input), INT64_MIN);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(rollback_returns_to_the_last_commit), TEST(rollback_undoes_the_growth_of_a_vector),
        TEST(reset_gives_zeroed_memory_again),     TEST(impossible_sizes_fail),
        TEST(a_table_acts_like_an_array),          TEST(numbers_are_leb128),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
