/* Threads come and go, each with a file of its own and one that they share. One is still reading when main returns. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

enum { WAVES = 30, THREADS = 4, WRITES = 50 };

static int common;

static void *write_some(void *number)
{
    char path[32];
    snprintf(path, sizeof path, "out/%d", (int)(intptr_t)number);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    for (int i = 0; i < WRITES; i++)
        CHECK(write(fd, "ab", 2) == 2 && write(common, "c", 1) == 1);
    CHECK(close(fd) == 0);
    return NULL;
}

static void *read_for_ever(void *unused)
{
    for (char byte; pread(common, &byte, 1, 0) >= 0;)
        continue;
    return unused;
}

int main(void)
{
    pthread_t reader, writers[THREADS];
    common = open("out/common", O_RDWR | O_CREAT | O_APPEND, 0644);
    CHECK(pthread_create(&reader, NULL, read_for_ever, NULL) == 0 && pthread_detach(reader) == 0);
    for (int wave = 0; wave < WAVES; wave++) {
        for (intptr_t i = 0; i < THREADS; i++)
            CHECK(pthread_create(&writers[i], NULL, write_some, (void *)i) == 0);
        for (int i = 0; i < THREADS; i++)
            CHECK(pthread_join(writers[i], NULL) == 0);
    }
    return 0;
}
