/* Each rank writes 100 blocks, and then the last rank crashes, aborts, is killed or hangs. Usage: crashing_job WAY
 *
 * The ways `hang` and `open` wait until something is written to the FIFO ./release. With `late`, the rank is killed
 * after MPI_Finalize, and with `idup` while a new communicator is unfinished. */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *way;
static int fd;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void write_blocks(int count)
{
    for (int i = 0; i < count; i++)
        CHECK(write(fd, "0123456789", 10) == 10);
}

static void leave(int signal)
{
    _exit(write(fd, "!", 1) == 1 ? 100 + signal : 1);
}

static void misbehave(void)
{
    MPI_File file;
    char byte;
    if (is("handled"))
        signal(SIGTERM, leave);
    if (is("segv"))
        signal(SIGSEGV, SIG_DFL); /* MPI's transport installs a handler of its own */
    if (is("segv") || is("term") || is("handled") || is("kill"))
        raise(is("segv") ? SIGSEGV : is("kill") ? SIGKILL : SIGTERM);
    if (is("abort"))
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (is("exit"))
        exit(5);
    if (is("hang"))
        CHECK(read(open("release", O_RDONLY), &byte, 1) == 1);
    if (is("open"))
        MPI_File_open(MPI_COMM_SELF, "release", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
}

/* The last rank learns through files that all have begun, since a call of MPI could finish the copy. */
static void begin_copy(int rank, int size)
{
    static MPI_Comm copy;
    static MPI_Request request;
    char path[32];
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    snprintf(path, sizeof path, "out/began.%d", rank);
    CHECK(close(creat(path, 0644)) == 0);
    for (int other = 0; rank == size - 1 && other < rank; other++) {
        snprintf(path, sizeof path, "out/began.%d", other);
        while (access(path, F_OK) != 0)
            usleep(1000);
    }
    if (rank == size - 1)
        raise(SIGKILL);
}

int main(int argc, char **argv)
{
    char path[32];
    int rank, size;
    CHECK(argc == 2 && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    way = argv[1];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    snprintf(path, sizeof path, "out/%d", rank);
    fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    write_blocks(100);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is("idup"))
        begin_copy(rank, size);
    if (rank == size - 1)
        misbehave();
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    MPI_Finalize();
    if (is("late") && rank == size - 1) {
        write_blocks(7);
        raise(SIGKILL);
    }
    return 0;
}
