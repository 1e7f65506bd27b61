/* Many short processes, one after another, or many threads that are all alive at once. Each appends a line to one of a
 * hundred files. With "die", the first process is killed at the end. Usage: many_workers processes|threads COUNT DIR
 * [die] */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *directory;
static pthread_barrier_t all_alive;

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static void append_line(long number)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/log%ld", directory, number % 100);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    require(fd >= 0 && write(fd, "done\n", 5) == 5 && close(fd) == 0, path);
}

static void run_processes(long count)
{
    for (long number = 0; number < count; number++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            append_line(number);
            _exit(0);
        }
        require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "child");
    }
}

static pthread_t *threads;

static void *run_thread(void *own)
{
    append_line((pthread_t *)own - threads);
    pthread_barrier_wait(&all_alive);
    return NULL;
}

static void run_threads(long count)
{
    pthread_attr_t small;
    threads = calloc((size_t)count, sizeof *threads);
    require(threads != NULL, "calloc");
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&all_alive, NULL, (unsigned)count);
    for (long number = 0; number < count; number++)
        require(pthread_create(&threads[number], &small, run_thread, &threads[number]) == 0, "pthread_create");
    for (long number = 0; number < count; number++)
        pthread_join(threads[number], NULL);
}

int main(int argc, char **argv)
{
    long count = argc < 4 ? 0 : strtol(argv[2], NULL, 10);
    if (count < 1) {
        fprintf(stderr, "usage: many_workers processes|threads COUNT DIR [die]\n");
        return 2;
    }
    directory = argv[3];
    (strcmp(argv[1], "threads") == 0 ? run_threads : run_processes)(count);
    return argc > 4 ? raise(SIGKILL) : 0;
}
