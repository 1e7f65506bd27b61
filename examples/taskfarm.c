/* An example of an irregular job. Rank 0 gives each task to the worker that asks first (MPI_ANY_SOURCE). Workers poll
 * with MPI_Test, and write results of uneven size to a shared file. Usage: taskfarm TASKS DIR (2+ ranks)
 * A replay must follow the recorded matches, or it deadlocks. */
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ASK = 1, TASK = 2, SLOT = 4096 };

static char result[SLOT];

static void deal(int tasks, int workers)
{
    for (int task = 0; task < tasks + workers; task++) {
        MPI_Status status;
        int id = task < tasks ? task : -1;
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, ASK, MPI_COMM_WORLD, &status);
        MPI_Send(&id, 1, MPI_INT, status.MPI_SOURCE, TASK, MPI_COMM_WORLD);
    }
}

static void work(const char *dir)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/results.bin", dir);
    int fd = open(path, O_CREAT | O_WRONLY, 0644);
    for (;;) {
        MPI_Request request;
        int id, arrived = 0;
        MPI_Irecv(&id, 1, MPI_INT, 0, TASK, MPI_COMM_WORLD, &request);
        MPI_Send(NULL, 0, MPI_BYTE, 0, ASK, MPI_COMM_WORLD);
        while (MPI_Test(&request, &arrived, MPI_STATUS_IGNORE) == MPI_SUCCESS && !arrived)
            sched_yield();
        if (id < 0)
            break;
        size_t bytes = 1 + ((unsigned)id * 2654435761U >> 20);
        if (lseek(fd, (off_t)id * SLOT, SEEK_SET) < 0 || write(fd, result, bytes) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    close(fd);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc != 3 || size < 2) {
        fprintf(stderr, "usage: taskfarm TASKS DIR (2+ ranks)\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    if (rank == 0)
        deal((int)strtol(argv[1], NULL, 10), size - 1);
    else
        work(argv[2]);
    MPI_Finalize();
    return 0;
}
