/* Preloaded, this makes the monotonic clock of a process run 2% fast, as that of another node might on a smaller scale.
 */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    enum { BILLION = 1000000000 };
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && clock_id == CLOCK_MONOTONIC) {
        long long time = tp->tv_sec * (long long)BILLION + tp->tv_nsec;
        time += time / 50;
        *tp = (struct timespec){time / BILLION, time % BILLION};
    }
    return result;
}
