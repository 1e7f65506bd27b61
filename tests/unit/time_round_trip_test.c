/* Durations and gaps go through the recorder, the merge and the reader, and must come back close to what they were. */
#include "random_jobs.h"

#include "model/replay_delays.h"

static void check_seconds(const rondo_total *total, void *context)
{
    double expected = (double)total->count * (site_of(total->function) + 1) * (total->rank % 2 == 0 ? 1e-6 : 1e-5);
    ASSERT_AT_MOST(total->seconds, 1.01 * expected);
    ASSERT_AT_MOST(0.99 * expected, total->seconds);
    ++*(int *)context;
}

static void slow_ranks_keep_their_own_times(void)
{
    struct program program = regular_program(37, 500);
    rondo_trace *trace = trace_of_job(&program);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    int totals = 0;
    for (int rank = 0; rank < program.ranks; rank++)
        CU_ASSERT(rondo_cursor_totals(cursor, rank, check_seconds, &totals));
    CU_ASSERT(totals >= 2 * program.ranks);
    CU_ASSERT_EQUAL(rondo_trace_info(trace)->most_io_rank % 2, 1);
    rondo_cursor_seek(cursor, 5);
    while (rondo_cursor_next(cursor) != NULL)
        CU_ASSERT_DOUBLE_EQUAL(rondo_cursor_draw_delay(cursor, 1), 1e-6, 1e-8);
    rondo_cursor_close(cursor);
    rondo_close(trace);
}

static void a_pause_of_an_hour_is_kept(void)
{
    static const uint64_t HOUR = 3600000000000;
    struct program program = regular_program(1, 1);
    struct stream stream;
    struct made_call call = {0};
    struct runner runner = {.program = &program};
    open_stream(&stream, 0);
    CU_ASSERT_FATAL(next_call(&runner, &call));
    struct token *token = record_untimed(&stream, &runner, &call);
    stream_time(&stream, token, HOUR, 3 * HOUR, 0);
    rondo_trace *trace =
        trace_of_bundle(bundle_of_stream(&stream.arena, (struct job_clock){0, 3.0 * (double)HOUR, 0, 0}), 1);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    CU_ASSERT_FATAL(rondo_cursor_seek(cursor, 0) && rondo_cursor_next(cursor) != NULL);
    CU_ASSERT_DOUBLE_EQUAL(rondo_cursor_draw_delay(cursor, 1), 3600, 15);
    CU_ASSERT_DOUBLE_EQUAL(rondo_cursor_seconds(cursor), 7200, 30);
    rondo_cursor_close(cursor);
    rondo_close(trace);
    stream_close(&stream);
}

/* Brief gaps, with stretches in which one in `rarity` is long. Returns their sum in seconds. */
static double record_mixed_gaps(struct stream *stream, const struct program *program, uint64_t rarity, uint64_t *now)
{
    enum { STRETCH = 4000, BRIEF = 50, SHORTEST_LONG = 20000, DURATION = 30 };
    struct made_call call = {0};
    struct runner runner = {.program = program};
    uint64_t sum = 0;
    for (uint64_t i = 0; next_call(&runner, &call); i++) {
        bool is_long = i / STRETCH % 2 == 1 && random_between(1, rarity) == 1;
        uint64_t gap = is_long ? SHORTEST_LONG * random_between(1, 4) : BRIEF;
        stream_time(stream, record_untimed(stream, &runner, &call), *now + gap, *now + gap + DURATION, 0);
        *now += gap + DURATION;
        sum += gap;
    }
    return (double)sum * 1e-9;
}

static void repeated_draws_equal_fresh_ones_and_add_up(void)
{
    for (uint64_t rarity = 1; rarity <= 4096; rarity *= 4) {
        struct program program = regular_program(1, 40000);
        struct stream stream;
        uint64_t now = 0, unequal = 0;
        open_stream(&stream, 0);
        double recorded = record_mixed_gaps(&stream, &program, rarity, &now), drawn = 0;
        rondo_trace *trace =
            trace_of_bundle(bundle_of_stream(&stream.arena, (struct job_clock){0, (double)now, 0, 0}), 1);
        rondo_cursor *quick = rondo_cursor_open(trace, NULL), *fresh = rondo_cursor_open(trace, NULL);
        CU_ASSERT_FATAL(rondo_cursor_seek(quick, 0) && rondo_cursor_seek(fresh, 0));
        while (rondo_cursor_next(quick) != NULL && rondo_cursor_next(fresh) != NULL) {
            double delay = delays_draw(quick, 1);
            unequal += delay != rondo_cursor_draw_delay(fresh, 1);
            drawn += delay;
        }
        CU_ASSERT_EQUAL(unequal, 0);
        CU_ASSERT_DOUBLE_EQUAL(drawn, recorded, 0.05 * recorded);
        rondo_cursor_close(quick);
        rondo_cursor_close(fresh);
        rondo_close(trace);
        stream_close(&stream);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(slow_ranks_keep_their_own_times),
        TEST(a_pause_of_an_hour_is_kept),
        TEST(repeated_draws_equal_fresh_ones_and_add_up),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
