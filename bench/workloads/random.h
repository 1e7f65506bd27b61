/* The workloads' random numbers, which are the same in every run. */
#ifndef RONDO_BENCH_RANDOM_H
#define RONDO_BENCH_RANDOM_H

#include <stdint.h>

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return *state >> 33;
}

#endif
