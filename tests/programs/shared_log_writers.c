/* Three workers write 2,000 lines of ten bytes each to out/log at once. Usage: shared_log_writers
 * threads|processes|stream */
#include "check.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 3, LINES = 2000 };

static FILE *stream;
static int buffers;

static void *work(void *unused)
{
    for (int line = 0; line < LINES; line++)
        CHECK((buffers ? fprintf(stream, "%9d\n", line) : write(fileno(stream), "123456789\n", 10)) == 10);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[WORKERS];
    CHECK(argc == 2 && (stream = fopen("out/log", "w")) != NULL);
    int forks = strcmp(argv[1], "processes") == 0, status = 0;
    buffers = strcmp(argv[1], "stream") == 0;
    for (int i = 0; i < WORKERS; i++) {
        if (!forks)
            CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
        else if (fork() == 0)
            _exit(work(NULL) != NULL);
    }
    for (int i = 0; i < WORKERS; i++)
        CHECK(forks ? wait(&status) > 0 && status == 0 : pthread_join(threads[i], NULL) == 0);
    return fclose(stream);
}
