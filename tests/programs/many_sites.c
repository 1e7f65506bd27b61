/* Calls a small "library" from many places, so that the trace has a few hundred call sites, as that of a large program
 * has thousands. Usage: many_sites. Rank 0 prints how many calls of each function a rank makes. */
#include <mpi.h>
#include <stdio.h>

static int sums, barriers, ranks;

static __attribute__((noinline)) void library(int rounds)
{
    int rank, sum;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < rounds; i++)
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    sums += rounds;
    barriers++;
    ranks++;
}

#define FOUR(n) library((n) % 7 + 1), library((n) % 5 + 1), library((n) % 3 + 1), library(1)
#define SIXTEEN(n) FOUR(n), FOUR((n) + 1), FOUR((n) + 2), FOUR((n) + 3)

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    SIXTEEN(0), SIXTEEN(4), SIXTEEN(8), SIXTEEN(12), SIXTEEN(16), SIXTEEN(20);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("MPI_Allreduce %d\nMPI_Barrier %d\nMPI_Comm_rank %d\n", sums, barriers, ranks + 1);
    MPI_Finalize();
    return 0;
}
