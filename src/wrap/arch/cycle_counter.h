/* Reads the processor's counter of time, which is much cheaper than clock_gettime(): the time stamp counter on x86-64,
 * and the generic timer on aarch64. Replay uses this file too, so it includes nothing of the tracer's.
 *
 *     cycle_counter_read()
 *     cycle_counter_fence()         makes the next reading wait for all earlier instructions
 *     cycle_counter_is_invariant()  whether it runs at one rate in all power states, and so measures time
 *     cycle_counter_hertz()         the rate that the processor states, or 0 if CYCLE_COUNTER_MAY_BE_SLOW is false */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined __x86_64__
#include <cpuid.h>

enum { HAS_CYCLE_COUNTER = true, CYCLE_COUNTER_MAY_BE_SLOW = false };
#define cycle_counter_read() __builtin_ia32_rdtsc()
#define cycle_counter_fence() __builtin_ia32_lfence()
#define cycle_counter_hertz() 0U

static inline bool cycle_counter_is_invariant(void)
{
    enum { POWER_LEAF = 7, INVARIANT_BIT = 8 };
    unsigned a, b, c, d;
    return __get_cpuid(0x80000000U + POWER_LEAF, &a, &b, &c, &d) && (d >> INVARIANT_BIT & 1);
}
#elif defined __aarch64__
enum { HAS_CYCLE_COUNTER = true, CYCLE_COUNTER_MAY_BE_SLOW = true };
#define cycle_counter_fence() __asm__ volatile("isb")

static inline uint64_t cycle_counter_read(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline uint32_t cycle_counter_hertz(void)
{
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return (uint32_t)hertz;
}

/* The architecture fixes the rate. Firmware is to fill it in, and a counter under 1 MHz could not time a call. */
static inline bool cycle_counter_is_invariant(void)
{
    enum { LEAST_HERTZ = 1000000 };
    return cycle_counter_hertz() >= LEAST_HERTZ;
}
#else
enum { HAS_CYCLE_COUNTER = false, CYCLE_COUNTER_MAY_BE_SLOW = false };
#define cycle_counter_read() 0U
#define cycle_counter_fence() (void)0
#define cycle_counter_is_invariant() false
#define cycle_counter_hertz() 0U
#endif
