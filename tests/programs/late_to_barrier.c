/* Rank 0 is late for each barrier. Every rank prints the seconds that it spent in barriers, by the system's clock.
 * Usage: late_to_barrier ROUNDS MILLISECONDS STATUS */
#include "check.h"

#include <mpi.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    int rank;
    double waited = 0;
    const struct timespec pause = {0, strtol(argv[2], NULL, 10) * 1000000};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
        if (rank == 0)
            nanosleep(&pause, NULL);
        double start = now();
        MPI_Barrier(MPI_COMM_WORLD);
        waited += now() - start;
    }
    printf("%f\n", waited);
    MPI_Finalize();
    return (int)strtol(argv[3], NULL, 10);
}
