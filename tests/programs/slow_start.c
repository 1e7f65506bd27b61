/* A job whose ranks reach MPI_Init after pauses of different lengths, and then work for only 3 ms. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    usleep(100000 * (unsigned)(1 + getpid() % 4));
    MPI_Init(&argc, &argv);
    usleep(3000);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
