/* Small MPI jobs that each need something particular of a replay. Usage: replay_jobs MODE
 *   irregular   messages and writes of random sizes, so that the trace is large
 *   threads     four threads send and receive at once
 *   sparse      datatypes of a few bytes that span a gigabyte */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

static void irregular(void)
{
    static char sent[4096], received[4096];
    char path[32];
    unsigned seed = (unsigned)rank + 1;
    snprintf(path, sizeof path, "out/%d", rank);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    for (int i = 0; i < 2000; i++) {
        CHECK(write(fd, sent, 1 + (size_t)rand_r(&seed) % sizeof sent) > 0);
        if (i % 100 == 0)
            MPI_Sendrecv(sent, rand_r(&seed) % 4096, MPI_CHAR, (rank + 1) % size, 0, received, sizeof received,
                         MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(close(fd) == 0);
}

static void *exchange(void *tag)
{
    for (int i = 0, received; i < 20000; i++)
        MPI_Sendrecv(&i, 1, MPI_INT, rank, *(int *)tag, &received, 1, MPI_INT, rank, *(int *)tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    static int tags[] = {0, 1, 2, 3};
    pthread_t started[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&started[i], NULL, exchange, &tags[i]) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(started[i], NULL) == 0);
}

static MPI_File open_data(void)
{
    MPI_File file;
    CHECK(MPI_File_open(MPI_COMM_WORLD, "out/data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == 0);
    return file;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it loses track of requests in an array */
static void sparse(void)
{
    enum { BLOCK = 128, APART = 1 << 30 };
    char *from = calloc(1, APART + BLOCK), *to = calloc(1, APART + BLOCK), packed[2 * BLOCK];
    int position = 0;
    MPI_Datatype ends;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    CHECK(from != NULL && to != NULL);
    MPI_Type_create_hindexed(2, (int[]){BLOCK, BLOCK}, (MPI_Aint[]){0, APART}, MPI_BYTE, &ends);
    MPI_Type_commit(&ends);
    MPI_Pack(from, 1, ends, packed, sizeof packed, &position, MPI_COMM_SELF);
    MPI_Irecv(to, 1, ends, rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(from, 1, ends, rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Bcast(from, 1, ends, 0, MPI_COMM_WORLD);
    MPI_File file = open_data();
    CHECK(MPI_File_write_at_all(file, (MPI_Offset)rank * 2 * BLOCK, from, 1, ends, MPI_STATUS_IGNORE) == 0);
    CHECK(MPI_File_read_at_all(file, (MPI_Offset)rank * 2 * BLOCK, to, 1, ends, MPI_STATUS_IGNORE) == 0);
    MPI_File_close(&file);
    MPI_Type_free(&ends);
    free(from);
    free(to);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int provided, has_threads = strcmp(argv[1], "threads") == 0;
    MPI_Init_thread(NULL, NULL, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    (has_threads ? threads : strcmp(argv[1], "sparse") == 0 ? sparse : irregular)();
    return MPI_Finalize();
}
