/* Three threads write their own files at the same time, in long loops. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 3, WRITES = 50000 };

static void *write_file(void *path)
{
    static const char DATA[512];
    int fd = open(path, O_WRONLY | O_CREAT, 0644);
    for (off_t i = 0; i < WRITES; i++)
        CHECK(pwrite(fd, DATA, sizeof DATA, i % 1000 * 1024) > 0);
    close(fd);
    return NULL;
}

int main(void)
{
    char paths[THREADS][2] = {"a", "b", "c"};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, write_file, paths[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
