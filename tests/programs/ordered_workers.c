/* Threads or processes take turns in a ring. In each round, each worker reads what the previous worker wrote, and
 * writes one byte more. They pass the turn through pipes, which the trace does not show.
 * Usage: ordered_workers threads|processes files|shared|polled WORKERS ROUNDS */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORKERS = 16, BLOCK = 512 };

static int workers, rounds, pipes[MOST_WORKERS][2], shared = -1;
static int polls;

static void name_step(char path[64], const char *state, int step)
{
    snprintf(path, 64, "out/%s.%d", state, step);
}

static void use_files(int step)
{
    char path[64], done[64], data[BLOCK] = "";
    int fd = -1;
    name_step(path, "done", step - 1);
    while (step > 0 && (fd = open(path, O_RDONLY)) < 0) {
        CHECK(polls);
        usleep(200);
    }
    CHECK(step == 0 || (read(fd, data, BLOCK) == 1 + (step - 1) % 100 && close(fd) == 0 && unlink(path) == 0));
    name_step(path, "draft", step);
    name_step(done, "done", step);
    FILE *out = fopen(path, "wx");
    CHECK(out != NULL && fwrite(data, 1 + (size_t)step % 100, 1, out) == 1 && fclose(out) == 0 &&
          rename(path, done) == 0);
}

static void use_shared_file(int step)
{
    char data[BLOCK] = "";
    CHECK(step == 0 || pread(shared, data, BLOCK, (off_t)(step - 1) * BLOCK) == BLOCK);
    CHECK(pwrite(shared, data, BLOCK, (off_t)step * BLOCK) == BLOCK);
}

static void *work(void *own_pipe)
{
    int worker = (int)((int(*)[2])own_pipe - pipes);
    for (int step = worker; step < workers * rounds; step += workers) {
        char turn = 0;
        CHECK(polls || step == 0 || read(pipes[worker][0], &turn, 1) == 1);
        (shared >= 0 ? use_shared_file : use_files)(step);
        CHECK(polls || write(pipes[(worker + 1) % workers][1], &turn, 1) == 1);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_WORKERS];
    CHECK(argc == 5);
    int forks = strcmp(argv[1], "processes") == 0, status = 0;
    polls = strcmp(argv[2], "polled") == 0;
    workers = (int)strtol(argv[3], NULL, 10);
    rounds = (int)strtol(argv[4], NULL, 10);
    CHECK(workers > 0 && workers <= MOST_WORKERS);
    if (strcmp(argv[2], "shared") == 0)
        shared = open("out/shared", O_RDWR | O_CREAT | O_TRUNC, 0644);
    for (int i = 0; i < workers; i++)
        CHECK(pipe(pipes[i]) == 0);
    /* The last starts first, so that a replay without the order would fail. */
    for (int i = workers; i-- > 0;) {
        if (!forks)
            CHECK(pthread_create(&threads[i], NULL, work, pipes[i]) == 0);
        else if (fork() == 0)
            _exit(work(pipes[i]) != NULL);
    }
    for (int i = 0; i < workers; i++)
        CHECK(forks ? wait(&status) > 0 && status == 0 : pthread_join(threads[i], NULL) == 0);
    (shared >= 0 ? use_shared_file : use_files)(workers * rounds);
    return 0;
}
