/* Each rank in turn appends to a log, the last rank first, and only messages enforce that order. Then all ranks read
 * the log, and rank 0 removes it. Usage: appends_in_rank_order DIR */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

enum { PART = 1000, MESSAGE = 1 << 20 };

static char data[MESSAGE];

int main(int argc, char **argv)
{
    int rank, size;
    CHECK(argc == 2 && chdir(argv[1]) == 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank < size - 1)
        MPI_Recv(data, MESSAGE, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        usleep(200000);
    int fd = open("log", rank == size - 1 ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, 0644);
    CHECK(lseek(fd, 0, SEEK_END) == (off_t)(size - 1 - rank) * PART && write(fd, data, PART) == PART);
    if (rank > 0)
        MPI_Send(data, MESSAGE, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD);

    MPI_Bcast(data, MESSAGE, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(pread(fd, data, MESSAGE, 0) == (ssize_t)size * PART);
    if (rank == 1)
        usleep(200000);
    CHECK(access("log", F_OK) == 0 && close(fd) == 0);
    MPI_Reduce(rank == 0 ? MPI_IN_PLACE : data, data, 1, MPI_BYTE, MPI_BOR, 0, MPI_COMM_WORLD);
    if (rank == 0)
        CHECK(rename("log", "done") == 0);
    MPI_Finalize();
    return 0;
}
