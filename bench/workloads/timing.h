/* What the timed workloads share: a clock that tracers do not record, the floor, and their report. The floor is the
 * time of two reads of the cycle counter, which is the least that timing a call can cost. */
#ifndef RONDO_BENCH_TIMING_H
#define RONDO_BENCH_TIMING_H

#include <stdio.h>
#include <time.h>

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline void read_counter_pairs(int pairs)
{
    for (int i = 0; i < 2 * pairs; i++) {
#if defined(__x86_64__)
        __asm__ volatile("rdtsc" : : : "rax", "rdx");
#else
        now();
#endif
    }
}

/* The fastest of many short turns, so that an interruption cannot raise the floor. */
static inline double floor_nanoseconds(void)
{
    enum { TURNS = 100, PAIRS = 2000 };
    double fastest = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        double start = now();
        read_counter_pairs(PAIRS);
        double seconds = now() - start;
        fastest = turn == 0 || seconds < fastest ? seconds : fastest;
    }
    return fastest * 1e9 / PAIRS;
}

/* What a workload did. A benchmark looks for `function_calls` calls of `function` in the trace. */
struct report {
    long calls;
    double seconds;
    const char *function;
    long function_calls;
    double entropy_bytes; /* of the workload's random choices */
};

static inline void print_report(struct report report)
{
    printf("{\"calls\": %ld, \"ns\": %.1f, \"floor_ns\": %.1f, \"function\": \"%s\", \"function_calls\": %ld, "
           "\"entropy_bytes\": %.0f}\n",
           report.calls, report.seconds * 1e9 / (double)report.calls, floor_nanoseconds(), report.function,
           report.function_calls, report.entropy_bytes);
}

#endif
