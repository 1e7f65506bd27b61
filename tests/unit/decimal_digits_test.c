/* Compares base/decimal_digits.h with printf(). */
#include "base/decimal_digits.h"
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>

static char stored[LONGEST_NUMBER], printed[LONGEST_NUMBER];

static bool is_as_printed(const char *end)
{
    return slice_equals_string((struct slice){(const uint8_t *)stored, (size_t)(end - stored)}, printed);
}

static bool agrees(uint64_t value)
{
    int length = snprintf(printed, sizeof printed, "%" PRIu64, value);
    bool is_right = is_as_printed(store_unsigned(stored, value)) && count_digits(value) == length;
    snprintf(printed, sizeof printed, "%" PRId64, (int64_t)value);
    is_right &= is_as_printed(store_decimal(stored, (int64_t)value));
    uint64_t unit = 10;
    for (int decimals = 1; decimals <= 9; decimals++, unit *= 10) {
        snprintf(printed, sizeof printed, "%" PRIu64 ".%0*" PRIu64, value / unit, decimals, value % unit);
        is_right &= is_as_printed(store_fixed_point(stored, value, decimals));
    }
    return is_right;
}

/* digits_of() treats the two halves of a word apart, so this covers all its inputs. */
static void every_group_of_four_digits(void)
{
    for (uint64_t group = 0; group < 10000; group++)
        CU_ASSERT_FATAL(agrees(group) && agrees(group * 10000 + 9999 - group));
}

static void numbers_around_powers(void)
{
    for (uint64_t near = -2ULL; near != 3; near++) {
        for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10)
            CU_ASSERT_FATAL(agrees(power + near) && agrees(near - power));
        for (int bit = 0; bit < 64; bit++)
            CU_ASSERT_FATAL(agrees(((uint64_t)1 << bit) + near));
    }
}

static void random_numbers_of_every_length(void)
{
    for (int trial = trials(20000); trial > 0; trial--)
        CU_ASSERT_FATAL(agrees(random_bits() >> random_between(0, 63)));
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(every_group_of_four_digits), TEST(numbers_around_powers),
                                        TEST(random_numbers_of_every_length)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
