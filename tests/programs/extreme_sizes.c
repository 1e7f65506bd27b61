/* Uses more files or requests than a fixed table would hold, or larger values than 32 bits. Usage: extreme_sizes WAY
 * ... */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { FILES = 100000, REQUESTS = 10000, THREADS = 4 };

static int rank;

static void many_files(void)
{
    for (int i = 0; i < FILES; i++) {
        char path[32];
        snprintf(path, sizeof path, "out/%x", i * 40503U);
        int fd = open(path, O_WRONLY | O_CREAT, 0644);
        CHECK(write(fd, "abc", 3) == 3 && close(fd) == 0 && unlink(path) == 0);
    }
}

static void many_requests(void)
{
    static MPI_Request requests[2 * REQUESTS];
    static MPI_Status statuses[2 * REQUESTS];
    static int received[REQUESTS];
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(&received[i], 1, MPI_INT, 1 - rank, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < REQUESTS; i++)
        MPI_Isend(&rank, 1, MPI_INT, 1 - rank, i, MPI_COMM_WORLD, &requests[REQUESTS + i]);
    CHECK(MPI_Waitall(2 * REQUESTS, requests, statuses) == MPI_SUCCESS && received[REQUESTS - 1] == 1 - rank);
}

static void large_values(void)
{
    MPI_Datatype type;
    MPI_File file;
    MPI_Type_contiguous(3 << 27, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    MPI_Send(&rank, 2, type, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_File_open(MPI_COMM_SELF, "out/sparse", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    CHECK(MPI_File_write_at(file, (5LL << 30) + 1, &rank, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_File_close(&file);
}

static void *overlap(void *unused)
{
    int fd = open("out/overlapped", O_WRONLY | O_CREAT, 0644);
    for (int i = 0; i < 20000; i++)
        CHECK(pwrite(fd, "a", (size_t)i % 2, 0) == i % 2);
    return unused;
}

static void overlapping_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, overlap, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Odd ranks share a file, rank 0 has its own, and the others are idle. */
static void uneven_work(void)
{
    if (rank % 2 == 0 && rank > 0)
        return;
    int fd = open(rank == 0 ? "out/first" : "out/odd", O_WRONLY | O_CREAT | O_APPEND, 0644);
    for (int i = 0; i <= rank; i++)
        CHECK(write(fd, "0123456789", 10) == 10);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } WAYS[] = {{"files", many_files},
                {"requests", many_requests},
                {"values", large_values},
                {"threads", overlapping_threads},
                {"uneven", uneven_work}};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; argc > 1 && i < sizeof WAYS / sizeof *WAYS; i++)
        if (strcmp(argv[1], WAYS[i].name) == 0)
            WAYS[i].run();
    return MPI_Finalize();
}
