/* Turns the job's computation into waiting, and times the replay.
 *
 * Delays go into an account, and whatever passes is taken out of it: a sleep with its overshoot, and the engine's own
 * work. So errors do not add up, and a delay too short to wait for is waited for with the next ones. */
#ifndef RONDO_REPLAY_PACER_H
#define RONDO_REPLAY_PACER_H

#include "compress/arena.h"

#include <time.h>

struct pacer {
    bool spin;
    double owed, shortest; /* seconds */
    double waited;
};

static inline double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A cheaper clock of unknown rate, for sums that are scaled afterwards. */
static inline uint64_t now_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return (uint64_t)(now_seconds() * 1e9);
#endif
}

struct pacer pacer_make(bool spin);
/* For when at least `shortest` is owed. */
void pacer_wait(struct pacer *pacer);

#endif
