/* Reads the processor's cycle counter, which is much cheaper than clock_gettime(). Only x86-64 is supported. */
#pragma once

#include <stdbool.h>

#ifdef __x86_64__
#include <cpuid.h>

enum { HAS_CYCLE_COUNTER = true };
#define cycle_counter_read() __builtin_ia32_rdtsc()
/* Makes the next reading wait for all earlier instructions. */
#define cycle_counter_fence() __builtin_ia32_lfence()

/* Returns whether the counter runs at one rate in all power states, and so measures time. */
static inline bool cycle_counter_is_invariant(void)
{
    enum { POWER_LEAF = 7, INVARIANT_BIT = 8 };
    unsigned a, b, c, d;
    return __get_cpuid(0x80000000U + POWER_LEAF, &a, &b, &c, &d) && (d >> INVARIANT_BIT & 1);
}
#else
enum { HAS_CYCLE_COUNTER = false };
#define cycle_counter_read() 0U
#define cycle_counter_fence() (void)0
#define cycle_counter_is_invariant() false
#endif
