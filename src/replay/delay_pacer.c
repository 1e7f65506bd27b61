#include "replay/delay_pacer.h"

#include "base/bytes.h"

#include <sys/prctl.h>

enum { CALLS_BETWEEN_TIMINGS = 127 };

static double seconds_per_tick, reading_seconds;

/* Keeps the closest of several pairs of readings, since an interrupted pair would give a wrong rate. */
static void read_both_clocks(uint64_t *ticks, double *seconds)
{
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = now_ticks();
        double now = now_seconds();
        uint64_t width = now_ticks() - before;
        if (width <= narrowest) {
            narrowest = width;
            *ticks = before + width / 2;
            *seconds = now;
        }
    }
}

void pacers_calibrate(void)
{
    enum { READINGS = CYCLE_COUNTER_MAY_BE_SLOW ? 512 : 64, ROUNDS = 64 };
    uint64_t first = 0, last = 0, least = UINT64_MAX;
    double start = 0, end = 0;
    read_both_clocks(&first, &start);
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t before = now_ticks(), after = before;
        for (int i = 0; i < READINGS; i++)
            after = now_ticks();
        least = smaller(least, after - before);
    }
    read_both_clocks(&last, &end);
    seconds_per_tick = (end - start) / (double)larger(last - first, 1);
    reading_seconds = seconds_of_ticks(least) / READINGS;
}

double seconds_of_ticks(uint64_t ticks)
{
    return (double)ticks * seconds_per_tick;
}

void pacer_start(struct pacer *pacer, bool spins)
{
    *pacer = (struct pacer){spins, .margin = 100e-6, .countdown = CALLS_BETWEEN_TIMINGS};
    prctl(PR_SET_TIMERSLACK, 1);
    pacer_expect_work(pacer);
}

void pacer_expect_work(struct pacer *pacer)
{
    pacer->cost = NULL; /* unusual work must not change the estimate */
    if (!pacer->is_timing)
        pacer->since = now_ticks();
    pacer->is_timing = true;
}

/* Updates a moving average. Its growth is limited, so that one interruption does not pass for the usual cost. A sample
 * may be off by a tick, which with a slow counter is longer than most costs. */
static void learn_cost(float *cost, double seconds)
{
    static const double LEAST = 1e-9, WEIGHT = 0.25, MOST_GROWTH = 3;
    double sample = seconds > LEAST ? seconds : LEAST, error = CYCLE_COUNTER_MAY_BE_SLOW ? seconds_per_tick : 0;
    *cost = (float)(*cost == 0 || sample + error < *cost / MOST_GROWTH ? sample
                    : sample - error > *cost * MOST_GROWTH             ? *cost * (1 + WEIGHT)
                                                                       : *cost + WEIGHT * (sample - *cost));
}

void pacer_end_timing(struct pacer *pacer, float *next_cost)
{
    /* Timing a call takes four clock readings. The measured time includes the cost of two of them. */
    if (pacer->is_timing) {
        pacer_leave_engine(pacer);
        pacer->owed -= seconds_of_ticks(pacer->spent) + 2 * reading_seconds;
        pacer->outside += pacer->spent;
        if (pacer->cost != NULL)
            learn_cost(pacer->cost, seconds_of_ticks(pacer->spent) - 2 * reading_seconds);
    } else {
        pacer->owed -= *pacer->cost;
    }
    pacer->cost = next_cost;
    pacer->spent = 0;
    pacer->is_timing = pacer->countdown == 0 || pacer_must_time(*next_cost);
    pacer->countdown = pacer->countdown == 0 ? CALLS_BETWEEN_TIMINGS : pacer->countdown;
    pacer_enter_engine(pacer);
}

static void sleep_until_near(struct pacer *pacer, double end)
{
    static const double LEAST_MARGIN = 20e-6, MOST_MARGIN = 300e-6, RISE = 1.1, FALL = 0.99;
    double waking = end - pacer->margin;
    struct timespec until = {(time_t)waking, (long)((waking - (double)(time_t)waking) * 1e9)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0 && now_seconds() < waking)
        continue;
    pacer->margin *= now_seconds() > end ? RISE : FALL;
    pacer->margin = pacer->margin < LEAST_MARGIN  ? LEAST_MARGIN
                    : pacer->margin > MOST_MARGIN ? MOST_MARGIN
                                                  : pacer->margin;
}

/* Waking from a sleep takes longer than many delays, so short delays and the ends of long ones are busy waits. */
void pacer_wait(struct pacer *pacer)
{
    static const double LONGEST = 1e9, SHORTEST_SLEEP = 500e-6;
    uint64_t start = now_ticks();
    double seconds = pacer->owed < LONGEST ? pacer->owed : LONGEST;
    if (seconds < SHORTEST_SLEEP) {
        uint64_t now = start, end = start + (uint64_t)(seconds / seconds_per_tick);
        while (now < end)
            now = now_ticks();
        pacer->owed -= seconds_of_ticks(now - start) + reading_seconds;
        pacer->outside += now - start;
        return;
    }
    double now = now_seconds(), end = now + seconds;
    if (!pacer->spins)
        sleep_until_near(pacer, end);
    while (now < end)
        now = now_seconds();
    pacer->owed -= seconds + (now - end);
    pacer->outside += now_ticks() - start;
}
