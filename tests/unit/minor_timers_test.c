/* Simulated jobs with thousands of call sites keep their own account of time. The trace must agree within its bounds.
 */
#include "harness.h"

#include "compress/merge.h"
#include "compress/stream_recorder.h"
#include "format/container.h"
#include "rondo/trace.h"

#include <math.h>

enum { SITES = 1500, FUNCTIONS = 10, MOST_RANKS = 4 };

struct account {
    int ranks;
    double seconds[MOST_RANKS][SITES], longest[SITES], length;
};

static void record(struct stream *stream, size_t site, uint64_t duration)
{
    char descriptor[32];
    int size = snprintf(descriptor, sizeof descriptor, "mpi f%zu local", site % FUNCTIONS);
    struct site_frame frames[] = {{stream_text(stream, ENTITY_MODULE, "m", 2), site % (3 * (size_t)FUNCTIONS)},
                                  {0, site}};
    frames[1].module = frames[0].module;
    struct token_key key = {stream_text(stream, ENTITY_FUNCTION, descriptor, (size_t)size),
                            stream_text(stream, ENTITY_SITE, frames, sizeof frames), .depth = 0};
    struct token *token = stream_token(stream, &key, &(struct token_traits){0});
    stream_push(stream, token);
    uint64_t start = stream->state->idle + random_between(50, 5000);
    stream_time(stream, token, start, start + duration, 0);
}

/* The calls of function 0 all take a time that lies between two coarse levels. Those of function 9 are slow on the last
 * rank alone. */
static uint64_t duration_of(size_t site, bool is_last_rank)
{
    if (site % FUNCTIONS == 0)
        return 110;
    if (site == FUNCTIONS - 1)
        return is_last_rank ? 50000000 : 300;
    uint64_t usual = (uint64_t)40 << (site * 7 % (site % 50 == 1 ? 19 : 7));
    return random_between(usual, 2 * usual);
}

static struct blob run_job(struct account *account)
{
    struct stream streams[MOST_RANKS];
    for (int rank = 0; rank < account->ranks; rank++) {
        struct stream *stream = &streams[rank];
        CU_ASSERT_FATAL(stream_open(stream));
        stream->state->rank = (uint64_t)rank;
        stream->state->timed = true;
        for (size_t site = 0; site < SITES; site++)
            for (size_t call = 0; call <= site % 4; call++) {
                uint64_t duration = duration_of(site, rank + 1 == account->ranks);
                record(stream, site, duration);
                account->seconds[rank][site] += (double)duration / 1e9;
                account->longest[site] = fmax(account->longest[site], (double)duration / 1e9);
            }
        account->length = fmax(account->length, (double)stream->state->idle);
    }
    struct bundle_merger merger = {0};
    for (int rank = 0; rank < account->ranks; rank++) {
        struct job_clock clock = {0, account->length, (uint64_t)account->ranks, 0};
        bundle_merger_add(&merger, bundle_of_stream(&streams[rank].arena, clock));
        stream_close(&streams[rank]);
    }
    return bundle_merger_finish(&merger);
}

static rondo_trace *trace_of(struct account *account)
{
    struct blob streams = run_job(account);
    struct blob file = container_encode(
        &(struct job){(uint64_t)account->ranks, true, 0, (uint64_t)account->length, "", "", "", "", .run = 0}, streams);
    rondo_trace *trace = rondo_open_memory(file.data, file.size, NULL);
    blob_free(streams);
    blob_free(file);
    CU_ASSERT_PTR_NOT_NULL_FATAL(trace);
    return trace;
}

static void add_total(const rondo_total *total, void *account)
{
    ((struct account *)account)->seconds[total->rank][total->site->frames[1].offset] += total->seconds;
}

static struct account *account_of(const rondo_trace *trace)
{
    struct account *read = ARENA_NEW(&plain_arena, struct account, 1);
    rondo_cursor *cursor = rondo_cursor_open(trace, NULL);
    for (int64_t rank = 0; rank < rondo_trace_info(trace)->ranks; rank++) {
        CU_ASSERT_FATAL(rondo_cursor_totals(cursor, rank, add_total, read) && rondo_cursor_seek(cursor, rank));
        for (const rondo_call *call; (call = rondo_cursor_next(cursor)) != NULL;) {
            double *longest = &read->longest[call->site->frames[1].offset];
            *longest = fmax(*longest, rondo_cursor_longest(cursor));
        }
    }
    rondo_cursor_close(cursor);
    return read;
}

static double time_of_sites(const struct account *account, size_t first, size_t step)
{
    double seconds = 0;
    for (size_t rank = 0; rank < MOST_RANKS; rank++)
        for (size_t site = first; site < SITES; site += step)
            seconds += account->seconds[rank][site];
    return seconds;
}

static void sites_and_functions_keep_their_times(void)
{
    for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
        struct account *truth = ARENA_NEW(&plain_arena, struct account, 1);
        truth->ranks = ranks;
        rondo_trace *trace = trace_of(truth);
        const struct account *read = account_of(trace);
        for (size_t site = 0; site < SITES; site++) {
            double seconds = time_of_sites(truth, site, SITES);
            ASSERT_AT_MOST(fabs(time_of_sites(read, site, SITES) - seconds),
                           0.004 * seconds + 2e-6 * ranks * truth->length / 1e9);
            ASSERT_AT_MOST(fabs(read->longest[site] / truth->longest[site] - 1), 0.51);
        }
        for (size_t function = 0; function < FUNCTIONS; function++)
            ASSERT_AT_MOST(
                fabs(time_of_sites(read, function, FUNCTIONS) / time_of_sites(truth, function, FUNCTIONS) - 1), 0.006);
        ASSERT_AT_MOST(rondo_trace_info(trace)->bytes_timing, 1000 + 3 * SITES * (ranks == 1 ? 1 : 2));
        rondo_close(trace);
    }
}

static void a_quick_rank_does_not_get_a_slow_ranks_mean(void)
{
    struct account *truth = ARENA_NEW(&plain_arena, struct account, 1);
    truth->ranks = MOST_RANKS;
    rondo_trace *trace = trace_of(truth);
    const struct account *read = account_of(trace);
    for (size_t rank = 0; rank < MOST_RANKS; rank++)
        ASSERT_AT_MOST(fabs(read->seconds[rank][FUNCTIONS - 1] / truth->seconds[rank][FUNCTIONS - 1] - 1), 0.03);
    rondo_close(trace);
}

static bool is_refused(struct arena *arena, struct stored_contents stored)
{
    jmp_buf jump;
    if (!ARENA_TRY(arena, jump))
        return true;
    struct contents read = contents_parse(arena, stored);
    for (const struct group *group = read.timing.groups; group < read.timing.groups + read.timing.group_count; group++)
        for (const struct timer *timer = group->timers; timer < group->timers + group->timer_count; timer++)
            CU_ASSERT_FATAL(timer->token < read.calls.entity_count && histogram_total(&timer->histogram).sum >= 0 &&
                            (timer->kind != TIMER_DURATION || timer->key < SIZE_CLASS_COUNT));
    return false;
}

static void damage_is_refused_or_harmless(void)
{
    struct account *truth = ARENA_NEW(&plain_arena, struct account, 1);
    truth->ranks = 1;
    struct blob streams = run_job(truth);
    struct stored_contents sound = bundle_finish(&plain_arena, streams), stored = sound;
    int refused = 0, count = trials(60);
    for (int trial = 0; trial < count; trial++) {
        struct arena arena;
        CU_ASSERT_FATAL(arena_open(&arena, false));
        arena.limit = 64 << 20;
        uint8_t *bytes = arena_copy(&arena, sound.timing.data, sound.timing.size);
        bytes[random_between(sound.timing.size / 2, sound.timing.size - 1)] ^= (uint8_t)random_between(1, 255);
        stored.timing.data = bytes;
        refused += is_refused(&arena, stored);
        arena_close(&arena);
    }
    CU_ASSERT(refused > count / 2);
    blob_free(streams);
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {
        TEST(sites_and_functions_keep_their_times),
        TEST(a_quick_rank_does_not_get_a_slow_ranks_mean),
        TEST(damage_is_refused_or_harmless),
    };
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
