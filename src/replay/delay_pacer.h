/* Turns the job's computation into waiting, and times the replay.
 *
 * Delays go into an account, and whatever passes outside the reissued calls is taken out of it: a wait with its
 * overshoot, and the engine's own work. So errors do not add up. Reading the clock costs as much as a cheap call, so
 * the engine's work is timed only where it is new or long, and now and then elsewhere. */
#pragma once

#include "base/arena.h"
#include "base/wall_clock.h"

#include <time.h>

enum { PACER_KINDS = 256 };

struct pacer {
    bool spins;
    double owed;   /* seconds; below 0 if the replay is late */
    double margin; /* by which a sleep ends early, since the kernel lets it run over */

    bool is_timing; /* the engine's work on this call */
    uint64_t since, spent;
    uint64_t outside; /* all ticks so far that were spent waiting here, or timed as the engine's */
    uint32_t countdown;
    float *cost; /* seconds of work that usually follow a call like the last; 0 until that is known */
    float costs[PACER_KINDS], no_cost;
};

/* A cheaper clock, whose rate pacers_calibrate() finds. */
static inline uint64_t now_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return (uint64_t)(now_seconds() * 1e9);
#endif
}

/* Once, before any pacer is used. */
void pacers_calibrate(void);
double seconds_of_ticks(uint64_t ticks);

/* In the thread that it paces. */
void pacer_start(struct pacer *pacer, bool spins);

/* Around a reissued call, and whatever waits in its place. */
static inline void pacer_leave_engine(struct pacer *pacer)
{
    if (UNLIKELY(pacer->is_timing))
        pacer->spent += now_ticks() - pacer->since;
}

static inline void pacer_enter_engine(struct pacer *pacer)
{
    if (UNLIKELY(pacer->is_timing))
        pacer->since = now_ticks();
}

/* Before work of the engine's that may take long. */
void pacer_expect_work(struct pacer *pacer);
void pacer_end_timing(struct pacer *pacer, float *next_cost);

static inline bool pacer_must_time(float cost)
{
    static const float LONG_WORK = 200e-9F;
    return cost == 0 || cost > LONG_WORK;
}

/* After each call. Like calls have the same `kind`. */
ALWAYS_INLINE void pacer_end_call(struct pacer *pacer, size_t kind)
{
    float *next = &pacer->costs[kind % PACER_KINDS];
    if (UNLIKELY(pacer->is_timing || --pacer->countdown == 0 || pacer_must_time(*next))) {
        pacer_end_timing(pacer, next);
        return;
    }
    pacer->owed -= *pacer->cost;
    pacer->cost = next;
}

/* For a call that is waiting and no work: nothing is taken out of the account. */
static inline void pacer_skip_call(struct pacer *pacer)
{
    pacer->is_timing = false;
    pacer->spent = 0;
    pacer->cost = &pacer->no_cost;
}

/* While timing: the caller has settled the account for the time since these ticks, and before it. */
static inline void pacer_skip_since(struct pacer *pacer, uint64_t ticks)
{
    pacer->since = now_ticks();
    pacer->outside += pacer->since - ticks;
    pacer->spent = 0;
}

static inline bool pacer_must_wait(const struct pacer *pacer)
{
    static const double SHORTEST_WAIT = 0.5e-6;
    return pacer->owed >= SHORTEST_WAIT;
}

/* Outside the engine: waits for what is owed. */
void pacer_wait(struct pacer *pacer);
