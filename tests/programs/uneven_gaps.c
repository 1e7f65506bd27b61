/* Sleeps for uneven times between barriers, and at the end writes each gap's seconds, by the system's clock, to
 * gaps.RANK. */
#include "check.h"

#include <mpi.h>
#include <unistd.h>

enum { ROUNDS = 60 };

int main(void)
{
    int rank;
    double gaps[ROUNDS];
    char name[32];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unsigned seed = (unsigned)rank + 1;
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();
        usleep(rand_r(&seed) % 5 == 0 ? 60000 : 2000);
        gaps[round] = MPI_Wtime() - start;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    snprintf(name, sizeof name, "gaps.%d", rank);
    FILE *account = fopen(name, "w");
    CHECK(account != NULL);
    for (int round = 0; round < ROUNDS; round++)
        fprintf(account, "%f\n", gaps[round]);
    CHECK(fclose(account) == 0);
    return MPI_Finalize();
}
