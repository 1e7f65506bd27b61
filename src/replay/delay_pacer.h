/* Waits between calls for as long as the job computed.
 *
 * The caller adds each delay to `owed`. The pacer subtracts all time that passes outside the reissued calls: its waits,
 * with their overshoot, and the engine's own work. So errors do not add up. Reading the clock costs as much as a cheap
 * call, so the engine's work is timed only where it is new or long, and now and then elsewhere. Otherwise the pacer
 * subtracts an estimate. */
#pragma once

#include "base/arena.h"
#include "base/wall_clock.h"
#include "wrap/arch/cycle_counter.h"

#include <time.h>

enum { PACER_KINDS = 256 };

struct pacer {
    bool spins;
    double owed;   /* seconds; below 0 if the replay is late */
    double margin; /* seconds by which a sleep ends early, since the kernel lets it run over */

    bool is_timing; /* the engine's work on this call is being timed */
    uint64_t since, spent;
    uint64_t outside; /* all ticks so far that were spent waiting, or timed as the engine's work */
    uint32_t countdown;
    float *cost; /* the estimate in seconds for the work after the last call; 0 until it is known */
    float costs[PACER_KINDS], no_cost;
};

/* Reads a clock that is cheaper than now_seconds(). pacers_calibrate() finds its rate. */
static inline uint64_t now_ticks(void)
{
    return HAS_CYCLE_COUNTER ? cycle_counter_read() : (uint64_t)(now_seconds() * 1e9);
}

/* Call this once, before any pacer is used. */
void pacers_calibrate(void);
double seconds_of_ticks(uint64_t ticks);

/* Call this in the thread that will use the pacer. */
void pacer_start(struct pacer *pacer, bool spins);

/* Call these two around a reissued call, or anything that waits in its place. */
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

/* Starts timing now. Call this before work of the engine that may take long. */
void pacer_expect_work(struct pacer *pacer);
void pacer_end_timing(struct pacer *pacer, float *next_cost);

static inline bool pacer_must_time(float cost)
{
    static const float LONG_WORK = 200e-9F;
    return cost == 0 || cost > LONG_WORK;
}

/* Subtracts the engine's work on a call from `owed`. Calls with the same `kind` share an estimate. */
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

/* Replaces pacer_end_call() for a poll that is not reissued. Nothing is subtracted from `owed`. */
static inline void pacer_skip_call(struct pacer *pacer)
{
    pacer->is_timing = false;
    pacer->spent = 0;
    pacer->cost = &pacer->no_cost;
}

/* Restarts the timing. The caller has already corrected `owed` for all time up to now, and has waited since `ticks`. */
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

/* Waits for `owed` seconds. Call it after pacer_leave_engine(). */
void pacer_wait(struct pacer *pacer);
