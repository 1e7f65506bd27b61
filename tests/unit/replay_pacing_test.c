/* The codecs that pace a replay: the logarithmic scale, tracks of long gaps, and the joining of ranks' pacings. */
#include "harness.h"

#include "compress/series.h"
#include "compress/times/log_scale.h"
#include "compress/times/long_gaps.h"

enum { MOST_GAPS = 20000, ENTITIES = 4 };

static uint64_t gaps[MOST_GAPS];
static double played[MOST_GAPS];

static double sum_of_gaps(size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)gaps[i];
    return sum;
}

/* A gap of 0 is a brief one. */
static struct gap_track track_of_gaps(size_t count, double reference)
{
    struct long_gaps *recorded = ARENA_NEW(&logged_arena, struct long_gaps, 1);
    struct gap_track track = {.token = 1};
    for (size_t i = 0; i < count; i++) {
        if (gaps[i] > 0)
            long_gaps_add(&logged_arena, recorded, i, gaps[i]);
        arena_commit(&logged_arena);
    }
    long_gaps_export(&logged_arena, recorded, count, (struct gap_tradeoff){1, reference, 20}, &plain_arena, &track);
    return track;
}

/* Fills `played` as the format's specification says, and returns its sum. */
static double play(const struct gap_track *track, size_t count)
{
    struct series levels = series_parse(&plain_arena, track->levels);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += played[i] = track->unit * log_scale_value(series_at(&levels, i / track->block), GAP_LEVEL_BITS);
    return sum;
}

static double misplaced(size_t count)
{
    double error = 0;
    for (size_t i = 0; i < count; i++)
        error += magnitude(played[i] - (double)gaps[i]);
    return error;
}

static void a_level_is_within_half_a_step(void)
{
    for (int trial = trials(20000); trial > 0; trial--) {
        unsigned bits = (unsigned)random_between(3, 6);
        double value = (double)(2 + (random_bits() >> random_between(2, 63)));
        ASSERT_AT_MOST(magnitude(log_scale_value(log_scale_code(value, bits), bits) - value), value / (2 << bits));
    }
    CU_ASSERT_EQUAL(log_scale_code(0, GAP_LEVEL_BITS), 0);
    CU_ASSERT(log_scale_value(-1, GAP_LEVEL_BITS) == 0 && log_scale_value(INT64_MAX, GAP_LEVEL_BITS) == 0);
}

static void a_track_keeps_its_sum(void)
{
    for (int trial = trials(200); trial > 0; trial--, renew_arenas()) {
        size_t count = random_between(1, trial % 10 == 0 ? MOST_GAPS : 300);
        uint64_t brief_in_eight = random_between(0, 7), longest = 100000ULL << random_between(0, 16);
        for (size_t i = 0; i < count; i++)
            gaps[i] = i > 0 && random_between(0, 7) < brief_in_eight ? 0 : random_between(50000, longest);
        double sum = sum_of_gaps(count);
        struct gap_track track = track_of_gaps(count, sum * (double)random_between(1, 1000));
        ASSERT_AT_MOST(magnitude(play(&track, count) - sum), 1e-6 * sum);
    }
}

static void uneven_tasks_keep_their_order(void)
{
    for (int trial = trials(40); trial > 0; trial--, renew_arenas()) {
        size_t count = random_between(50, 3000);
        for (size_t i = 0; i < count; i++)
            gaps[i] = (i == 7 || random_between(0, 9) == 0 ? 100000 : 2000) * random_between(990, 1010);
        struct gap_track track = track_of_gaps(count, sum_of_gaps(count));
        play(&track, count);
        ASSERT_AT_MOST(misplaced(count), 0.08 * sum_of_gaps(count));
    }
}

static void noise_becomes_jitter_and_takes_few_bytes(void)
{
    for (size_t i = 0; i < MOST_GAPS; i++)
        gaps[i] = random_between(900000, 1100000);
    struct gap_track track = track_of_gaps(MOST_GAPS, sum_of_gaps(MOST_GAPS));
    ASSERT_AT_MOST(track.levels.size, 32);
    /* Two such gaps differ by a third of their range on average. */
    ASSERT_AT_MOST(magnitude(track.jitter - 0.2 / 3), 0.015);
}

static struct pace reread(const struct pace *pace, bool final)
{
    struct buffer out = {.arena = &plain_arena};
    pace_write(pace, final, &out);
    struct input input = input_of(&plain_arena, buffer_slice(&out));
    struct pace read = pace_read(&input, ENTITIES);
    CU_ASSERT_PTR_EQUAL(input.at, input.end);
    return read;
}

static void make_turns(size_t count, uint64_t kinds, uint64_t rank)
{
    for (size_t i = 0; i < count; i++)
        gaps[i] = i % kinds == rank % kinds ? 10000000 : 0;
}

static struct pace pace_of_gaps(size_t count)
{
    struct gap_track track = track_of_gaps(count, sum_of_gaps(count));
    struct pacing pacing = {.streams = 1,
                            .longest_brief = 10000,
                            .phase_count = 1,
                            .track_count = 1,
                            .phases = &(struct phase){(double)count, 1000},
                            .tracks = &track,
                            .reference = sum_of_gaps(count)};
    return reread(&(struct pace){1, &pacing, column_series(&plain_arena, &(struct column){0}, &plain_arena)}, false);
}

static void ranks_are_joined_only_if_their_turns_are_the_same(void)
{
    static const uint32_t SAME[ENTITIES] = {0, 1, 2, 3};
    for (int trial = trials(12); trial > 0; trial--, renew_arenas()) {
        uint64_t kinds = random_between(2, 60), ranks = kinds * random_between(1, 3);
        size_t count = kinds * random_between(1, 20);
        struct pace all = {0};
        for (uint64_t rank = 0; rank < ranks; rank++) {
            make_turns(count, kinds, rank);
            struct pace own = pace_of_gaps(count);
            all = rank == 0 ? own : pace_merge(&plain_arena, &all, &own, SAME, 1);
        }
        all = reread(&all, true);
        CU_ASSERT_EQUAL(all.count, kinds);
        struct series members = series_parse(&plain_arena, all.membership);
        for (uint64_t rank = 0; rank < ranks; rank++) {
            make_turns(count, kinds, rank);
            play(all.pacings[series_at(&members, rank)].tracks, count);
            ASSERT_AT_MOST(misplaced(count), 0.01 * sum_of_gaps(count));
        }
    }
}

/* The ranks have equal gaps, so only the tracer's time can keep them apart. */
static struct pace pace_of_overhead(double calls, double overhead, double reference)
{
    struct pacing pacing = {.streams = 1,
                            .overhead = overhead,
                            .phase_count = 1,
                            .phases = &(struct phase){calls, 1000},
                            .reference = reference,
                            .most_calls = calls};
    return reread(&(struct pace){1, &pacing, column_series(&plain_arena, &(struct column){0}, &plain_arena)}, false);
}

/* On a rank with few calls, a page fault or a lost time slice makes the tracer's mean time per call very long. */
static void each_rank_keeps_its_total_of_the_tracers_time(void)
{
    enum { MOST_RANKS = 64, REFERENCE = 1000000000, AMPLE_BYTES = 1 << 20 };
    static const uint32_t SAME[ENTITIES] = {0, 1, 2, 3};
    for (int trial = trials(200); trial > 0; trial--, renew_arenas()) {
        size_t ranks = random_between(2, MOST_RANKS);
        bool are_small = trial % 2 == 0;
        double calls[MOST_RANKS], totals[MOST_RANKS];
        struct pace paces[MOST_RANKS] = {0};
        for (size_t rank = 0; rank < ranks; rank++) {
            calls[rank] = (double)((uint64_t)1 << random_between(2, 18));
            totals[rank] = 30 * calls[rank] + (double)random_between(0, REFERENCE / (are_small ? 1000 : 2));
            paces[rank] = pace_of_overhead(calls[rank], totals[rank] / calls[rank], REFERENCE);
        }
        for (size_t width = 1; width < ranks; width *= 2) {
            for (size_t left = 0; left + width < ranks; left += 2 * width) {
                struct pace both = pace_merge(&plain_arena, &paces[left], &paces[left + width], SAME, AMPLE_BYTES);
                paces[left] = reread(&both, false);
            }
        }
        CU_ASSERT(!are_small || paces->count == 1);
        struct series members = series_parse(&plain_arena, paces->membership);
        for (size_t rank = 0; rank < ranks; rank++)
            ASSERT_AT_MOST(magnitude(paces->pacings[series_at(&members, rank)].overhead * calls[rank] - totals[rank]),
                           0.1 * REFERENCE);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(a_level_is_within_half_a_step),
                                        TEST(a_track_keeps_its_sum),
                                        TEST(uneven_tasks_keep_their_order),
                                        TEST(noise_becomes_jitter_and_takes_few_bytes),
                                        TEST(ranks_are_joined_only_if_their_turns_are_the_same),
                                        TEST(each_rank_keeps_its_total_of_the_tracers_time)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
