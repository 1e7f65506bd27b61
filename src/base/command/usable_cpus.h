/* Tells a command how many threads are worth starting. */
#pragma once

#include <sched.h>
#include <stddef.h>

/* Returns the number of processors in the affinity mask, which taskset and batch systems set. */
static inline size_t usable_cpus(void)
{
    /* The kernel refuses a mask that is too small for its processors, and one cpu_set_t holds only 1,024. */
    cpu_set_t cpus[8];
    return sched_getaffinity(0, sizeof cpus, cpus) == 0 ? (size_t)CPU_COUNT_S(sizeof cpus, cpus) : 1;
}
