/* Random jobs go through the recorder, the merge, the container and the cursor, and must come back as they were made.
 */
#include "random_jobs.h"

static uint64_t calls_of(const struct program *program, int rank)
{
    struct runner runner = {.program = program, .rank = rank};
    for (struct made_call call; next_call(&runner, &call);)
        continue;
    return runner.calls;
}

static void check_job(const struct program *program)
{
    rondo_trace *trace = trace_of_job(program);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    uint64_t calls = 0;
    /* 101 is prime, so this takes each rank once, out of order. */
    for (int i = 0; i < program->ranks; i++) {
        int rank = i * 101 % program->ranks;
        CU_ASSERT_EQUAL(check_rank(cursor, program, rank), calls_of(program, rank));
        calls += calls_of(program, rank);
    }
    CU_ASSERT_EQUAL(rondo_trace_info(trace)->calls, calls);
    rondo_cursor_close(cursor);
    rondo_close(trace);
}

static void short_jobs_of_any_width_round_trip(void)
{
    for (int round = 0; round < trials(120); round++) {
        struct program program =
            random_program((int)random_between(1, round % 10 == 0 ? 100 : 17), random_between(0, 300));
        check_job(&program);
    }
}

static void long_jobs_round_trip(void)
{
    for (int round = 0; round < trials(25); round++) {
        struct program program = random_program((int)random_between(1, 3), random_between(1000, 30000));
        check_job(&program);
    }
}

static uint64_t stored_bytes(int ranks, uint64_t calls, uint64_t *timing_bytes)
{
    struct program program = regular_program(ranks, calls);
    for (int site = 0; site < SITES; site += 2)
        program.sources[site][2] = (struct source){STRIDED, 1, 0, 0};
    rondo_trace *trace = trace_of_job(&program);
    uint64_t bytes = rondo_trace_info(trace)->bytes_calls;
    *timing_bytes = rondo_trace_info(trace)->bytes_timing;
    rondo_close(trace);
    return bytes;
}

static void regular_jobs_do_not_grow_with_ranks(void)
{
    uint64_t narrow_timing, wide_timing;
    uint64_t narrow = stored_bytes(96, 400, &narrow_timing), wide = stored_bytes(1536, 400, &wide_timing);
    ASSERT_AT_MOST(wide, 1.15 * (double)narrow);
    ASSERT_AT_MOST(wide_timing, 1.3 * (double)narrow_timing);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(short_jobs_of_any_width_round_trip),
        TEST(long_jobs_round_trip),
        TEST(regular_jobs_do_not_grow_with_ranks),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
