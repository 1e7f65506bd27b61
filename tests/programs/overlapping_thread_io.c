/* Threads write and sync, all at once or one after another, and then the process sleeps. Prints for how many seconds
 * at least one thread was working. Preload delayed_storage.c.
 * Usage: overlapping_thread_io together|in-turn shared|private */
#include "check.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 8, ALL_CALLS = 80, MICROSECONDS = 4000, REST_MICROSECONDS = 400000 };

static int calls;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *work(void *fd)
{
    for (int i = 0; i < calls; i++)
        CHECK(pwrite(*(int *)fd, "x", 1, i) == 1 && fsync(*(int *)fd) == 0);
    return NULL;
}

int main(int argc, char **argv)
{
    _Atomic int *delay = dlsym(RTLD_DEFAULT, "storage_delay");
    CHECK(argc == 3 && delay != NULL);
    bool is_together = strcmp(argv[1], "together") == 0;
    pthread_t threads[THREADS];
    int fds[THREADS];
    for (int t = 0; t < THREADS; t++) {
        char path[32];
        snprintf(path, sizeof path, "out/part%d", strcmp(argv[2], "shared") == 0 ? 0 : t);
        CHECK((fds[t] = open(path, O_CREAT | O_WRONLY, 0600)) >= 0);
    }
    calls = is_together ? ALL_CALLS : ALL_CALLS / THREADS;
    *delay = MICROSECONDS;
    double start = now();
    for (int t = 0; t < THREADS; t++)
        CHECK(pthread_create(&threads[t], NULL, work, &fds[t]) == 0 &&
              (is_together || pthread_join(threads[t], NULL) == 0));
    for (int t = 0; t < THREADS && is_together; t++)
        CHECK(pthread_join(threads[t], NULL) == 0);
    *delay = 0;
    printf("%f\n", now() - start);
    return usleep(REST_MICROSECONDS);
}
