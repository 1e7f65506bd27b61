/* Rank 0 computes and writes a file, while the other ranks wait for it in a barrier. */
#include <fcntl.h>
#include <mpi.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 3; i++)
        MPI_Bcast(&argc, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        int fd = open("out", O_CREAT | O_WRONLY, 0644);
        nanosleep(&(struct timespec){0, 500000000}, NULL);
        close(fd);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
