/* Measures, until its standard input ends, whether the machine stalls, as a virtual one does while its host is busy.
 *
 * A thread on each processor sleeps again and again. A wake-up that is later than a time slice can explain is a stall.
 * Prints the stalls of the worst processor, in thousandths of the time watched. */
#include "../programs/check.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

static const double SLEEP_SECONDS = 0.002, SHORTEST_STALL = 0.008;

static atomic_bool has_ended;

struct watcher {
    pthread_t thread;
    double stalled;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *watch(void *data)
{
    struct watcher *watcher = data;
    for (double before = now(); !has_ended;) {
        usleep((useconds_t)(1e6 * SLEEP_SECONDS));
        double after = now(), late = after - before - SLEEP_SECONDS;
        watcher->stalled += late > SHORTEST_STALL ? late : 0;
        before = after;
    }
    return NULL;
}

static void start_on(int processor, struct watcher *watcher)
{
    pthread_attr_t attributes;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setaffinity_np(&attributes, sizeof only, &only) == 0);
    CHECK(pthread_create(&watcher->thread, &attributes, watch, watcher) == 0);
    pthread_attr_destroy(&attributes);
}

int main(void)
{
    static struct watcher watchers[CPU_SETSIZE];
    cpu_set_t allowed;
    int count = 0;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
        if (CPU_ISSET(processor, &allowed))
            start_on(processor, &watchers[count++]);
    double start = now(), worst = 0;
    while (getchar() != EOF)
        continue;
    has_ended = true;
    for (int i = 0; i < count; i++) {
        CHECK(pthread_join(watchers[i].thread, NULL) == 0);
        worst = watchers[i].stalled > worst ? watchers[i].stalled : worst;
    }
    printf("%.0f\n", 1000 * worst / (now() - start));
    return 0;
}
