#include "harness.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct arena logged_arena, plain_arena;

static const struct test *current;
static jmp_buf escape;
static uint64_t random_state;

int trials(int wanted)
{
    const char *factor = getenv("TRIAL_FACTOR");
    double times = factor == NULL ? 1 : strtod(factor, NULL);
    CU_ASSERT_FATAL(times > 0 && times <= INT_MAX / wanted);
    return wanted * times < 1 ? 1 : (int)(wanted * times);
}

/* SplitMix64 */
uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t random_between(uint64_t low, uint64_t high)
{
    return low + random_bits() % (high - low + 1);
}

void renew_arenas(void)
{
    arena_close(&logged_arena);
    arena_close(&plain_arena);
    CU_ASSERT_FATAL(arena_open(&logged_arena, true) && arena_open(&plain_arena, false));
    logged_arena.escape = plain_arena.escape = &escape;
}

void assert_at_most(double value, double bound, const char *text, const char *file, unsigned line)
{
    char message[256];
    snprintf(message, sizeof message, "%s is %.0f, above %.0f", text, value, bound);
    CU_assertImplementation(value <= bound, line, message, file, "", CU_FALSE);
}

static void run_current(void)
{
    const char *seed = getenv("TEST_SEED");
    random_state = seed == NULL ? 1 : strtoull(seed, NULL, 10);
    renew_arenas();
    if (_setjmp(escape) == 0) {
        current->run();
    } else {
        const char *error = logged_arena.error != NULL ? logged_arena.error : plain_arena.error;
        CU_assertImplementation(CU_FALSE, 0, error, "arena", "", CU_FALSE);
    }
}

static bool is_chosen(const char *name, int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return true;
    return argc < 2;
}

static bool run_case(CU_pSuite suite, const struct test *test)
{
    enum { MOST_SHOWN = 10 };
    current = test;
    bool ran = CU_run_test(suite, CU_add_test(suite, test->name, run_current)) == CUE_SUCCESS;
    bool passed = ran && CU_get_number_of_failures() == 0;
    printf("%s %s: %s\n", passed ? "ok" : "not ok", suite->pName, test->name);
    CU_pFailureRecord failure = CU_get_failure_list();
    for (int shown = 0; failure != NULL && shown < MOST_SHOWN; shown++, failure = failure->pNext)
        printf("    %s:%u: %s\n", failure->strFileName, failure->uiLineNumber, failure->strCondition);
    fflush(stdout);
    return passed;
}

int run_tests(const struct test *tests, size_t count, int argc, char **argv)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    CU_pSuite suite = CU_add_suite(program_invocation_short_name, NULL, NULL);
    size_t ran = 0, passed = 0;
    for (size_t i = 0; suite != NULL && i < count; i++) {
        if (is_chosen(tests[i].name, argc, argv)) {
            ran++;
            passed += run_case(suite, &tests[i]);
        }
    }
    CU_cleanup_registry();
    return ran > 0 && passed == ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
