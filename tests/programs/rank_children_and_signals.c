/* MPI ranks whose child processes or signal handlers write to ./out. The argument chooses the case:
 *
 *   loaders    each epoch starts children that leave their files open, as a data loader does. One more child lives
 *              from before MPI_Init until after MPI_Finalize, and another outlives the rank
 *   killed     the same children, and then rank 0 is killed
 *   waiting    a signal handler writes while the rank waits for a message
 *   polling    the same while the rank polls, so that the signal often interrupts the tracer's own code */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EPOCHS = 3, LOADERS = 2, SIGNALS = 200 };

static char checkpoint[32];
static volatile sig_atomic_t signals;

static void write_own_file(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "out/%s.%d", name, (int)getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    CHECK(fd >= 0 && write(fd, "12345", 5) == 5);
}

/* It writes once now, and again when its pipe is closed. */
static int start_helper(const char *name)
{
    int ready[2], orders[2];
    char byte;
    CHECK(pipe(ready) == 0 && pipe(orders) == 0);
    if (fork() == 0) {
        close(orders[1]);
        write_own_file(name);
        CHECK(write(ready[1], "", 1) == 1 && read(orders[0], &byte, 1) == 0);
        write_own_file(name);
        _exit(0);
    }
    CHECK(read(ready[0], &byte, 1) == 1);
    return orders[1];
}

static void load(void)
{
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        write_own_file("rank");
        for (int i = 0; i < LOADERS; i++) {
            pid_t child = fork();
            if (child == 0) {
                write_own_file("loader");
                _exit(0);
            }
            CHECK(waitpid(child, NULL, 0) == child);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void on_alarm(int signal)
{
    (void)signal;
    int fd = open(checkpoint, O_WRONLY | O_CREAT | O_APPEND, 0644);
    signals += write(fd, "1234567", 7) == 7 && close(fd) == 0;
}

static void be_interrupted(int rank, bool polls)
{
    int flag;
    snprintf(checkpoint, sizeof checkpoint, "out/checkpoint.%d", rank);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    else
        usleep(200000);
    while (rank == 0 && polls && signals < SIGNALS)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    signal(SIGALRM, SIG_IGN);
}

int main(int argc, char **argv)
{
    int rank;
    CHECK(argc == 2);
    bool has_loaders = strcmp(argv[1], "loaders") == 0 || strcmp(argv[1], "killed") == 0;
    if (has_loaders)
        start_helper("outliver");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int persistent = has_loaders ? start_helper("persistent") : -1;
    if (has_loaders)
        load();
    else
        be_interrupted(rank, strcmp(argv[1], "polling") == 0);
    if (strcmp(argv[1], "killed") == 0 && rank == 0)
        raise(SIGKILL);
    MPI_Finalize();
    if (has_loaders)
        CHECK(close(persistent) == 0 && wait(NULL) > 0);
    return 0;
}
