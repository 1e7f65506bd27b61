/* What the unit tests share: a CUnit driver, seeded random numbers and arenas.
 *
 * Each tests/unit/NAME_test.c is a program whose main() returns run_tests(). Every case starts from the same seed,
 * which TEST_SEED changes, and from empty arenas. Arguments name the cases to run. */
#pragma once

#include "base/arena.h"

#include <CUnit/CUnit.h>

struct test {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define TEST(function) {#function, function}
/* clang-format on */

/* Like CU_ASSERT(value <= bound), and shows both numbers on failure. */
#define ASSERT_AT_MOST(value, bound) assert_at_most((double)(value), (double)(bound), #value, __FILE__, __LINE__)

/* logged_arena keeps an undo log, as a recorder's arena does. An error in either arena fails the case. */
extern struct arena logged_arena, plain_arena;

/* Prints "ok" or "not ok" for each case, and returns the exit status. */
int run_tests(const struct test *tests, size_t count, int argc, char **argv);
void assert_at_most(double value, double bound, const char *text, const char *file, unsigned line);
/* Empties both arenas. */
void renew_arenas(void);

/* Returns how many random trials to make: `wanted` times the environment variable TRIAL_FACTOR, which defaults to 1. */
int trials(int wanted);
uint64_t random_bits(void);
/* Returns a random number from `low` to `high`, both included. */
uint64_t random_between(uint64_t low, uint64_t high);
