/* The main thread starts COUNT threads, joins them, and then writes DIR/done. Usage: joined_threads MODE COUNT DIR
 *
 *   sleep   all at once, each thread creates DIR/beginN, sleeps for a second and creates DIR/endN
 *   late    the same without DIR/beginN, so that a thread sleeps before its first call
 *   sync    one after another, each thread writes DIR/endN and syncs it */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 64 };

static const char *mode, *directory;
static pthread_t threads[MOST_THREADS];

static int is_mode(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void write_file(const char *stem, long number, int syncs)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s%ld", directory, stem, number);
    int fd = open(path, O_WRONLY | O_CREAT, 0644);
    CHECK(fd >= 0 && write(fd, "data", 4) == 4 && (!syncs || fsync(fd) == 0) && close(fd) == 0);
}

static void *work(void *own)
{
    long number = (pthread_t *)own - threads;
    if (is_mode("sleep"))
        write_file("begin", number, 0);
    if (!is_mode("sync"))
        usleep(1000000 + 3000 * (useconds_t)number);
    write_file("end", number, is_mode("sync"));
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    mode = argv[1];
    directory = argv[3];
    long count = strtol(argv[2], NULL, 10);
    CHECK(count <= MOST_THREADS);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &threads[i]) == 0 &&
              (!is_mode("sync") || pthread_join(threads[i], NULL) == 0));
    for (long i = 0; i < count && !is_mode("sync"); i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    write_file("done", 0, 0);
    return 0;
}
