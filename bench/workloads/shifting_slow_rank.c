/* A job whose slow rank changes from phase to phase, and takes ten times as long as the others.
 * Usage: shifting_slow_rank PHASES STEPS FAST_MICROSECONDS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    if (argc != 4) {
        fprintf(stderr, "usage: shifting_slow_rank PHASES STEPS FAST_MICROSECONDS\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long phases = strtol(argv[1], NULL, 10), steps = strtol(argv[2], NULL, 10), fast = strtol(argv[3], NULL, 10);
    for (long step = 0; step < phases * steps; step++) {
        long microseconds = step / steps % size == rank ? 10 * fast : fast;
        nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
