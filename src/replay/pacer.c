#include "replay/pacer.h"

struct pacer pacer_make(bool spin)
{
    /* The kernel lets a sleep run about 50 microseconds over. */
    return (struct pacer){.spin = spin, .shortest = spin ? 1e-6 : 100e-6};
}

void pacer_wait(struct pacer *pacer)
{
    static const double LONGEST = 1e9;
    double start = now_seconds(), end = start + (pacer->owed < LONGEST ? pacer->owed : LONGEST), now;
    struct timespec until = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    do {
        if (!pacer->spin)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        now = now_seconds();
    } while (now < end - 1e-8);
    pacer->owed -= now - start;
    pacer->waited += now - start;
}
