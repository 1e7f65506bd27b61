/* Writes files before, during and after MPI: in a constructor, from a thread throughout MPI_Finalize, in an
 * attribute's callback, from child processes, after MPI_Finalize, and in an atexit handler. Each rank has its own
 * files in ./out. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int stop, writes;

static int create(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "out/%s.%d", name, (int)getpid());
    return open(path, O_WRONLY | O_CREAT, 0644);
}

static void write_once(const char *name)
{
    int fd = create(name);
    CHECK(write(fd, "12345", 5) == 5 && close(fd) == 0);
}

__attribute__((constructor)) static void write_first(void)
{
    write_once("constructor");
}

static void write_last(void)
{
    write_once("atexit");
}

static void *write_throughout(void *unused)
{
    for (int fd = create("thread"); !stop; writes++)
        CHECK(write(fd, "1", 1) == 1);
    return unused;
}

static int write_in_callback(MPI_Comm comm, int keyval, void *value, void *extra)
{
    (void)comm, (void)keyval, (void)value, (void)extra;
    write_once("callback");
    CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    char command[4096];
    pthread_t thread;
    int keyval;
    if (argc > 1)
        return 0;
    MPI_Init(&argc, &argv);
    pid_t child = fork();
    if (child == 0) {
        write_once("forked");
        _exit(0);
    }
    snprintf(command, sizeof command, "%s child", argv[0]);
    CHECK(waitpid(child, NULL, 0) == child && system(command) == 0); /* NOLINT(cert-env33-c) */
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, write_in_callback, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    CHECK(atexit(write_last) == 0 && pthread_create(&thread, NULL, write_throughout, NULL) == 0);
    while (writes == 0)
        usleep(100);
    MPI_Finalize();
    write_once("after");
    stop = 1;
    return pthread_join(thread, NULL);
}
