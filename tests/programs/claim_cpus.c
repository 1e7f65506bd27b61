/* A library to preload. It tells a program that it may use $CPUS processors, however many the machine has. */
#include <sched.h>
#include <stdlib.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    (void)pid;
    const char *count = getenv("CPUS");
    CPU_ZERO_S(size, set);
    for (long cpu = count == NULL ? 1 : strtol(count, NULL, 10); cpu-- > 0;)
        CPU_SET_S((size_t)cpu, size, set);
    return 0;
}
