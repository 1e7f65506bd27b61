/* An example job, shaped like an ocean model. Each step runs a solver whose iteration count depends on the data, and
 * rank 0 alone writes history through stdio after receiving every rank's block. Usage: converge STEPS DIR
 * The only thing that varies between steps is the iteration count, so an ideal trace needs 5 bits for a step. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 256, HISTORY_EVERY = 20 };

static double block[BLOCK], edge[16];

static void solve(int iterations, int rank, int size)
{
    for (int i = 0; i < iterations; i++) {
        double residual = i, total;
        MPI_Sendrecv(block, 16, MPI_DOUBLE, (rank + 1) % size, 7, edge, 16, MPI_DOUBLE, (rank + size - 1) % size, 7,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (i % 4 == 3)
            MPI_Allreduce(&residual, &total, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
}

static void write_history(const char *dir, int step, int rank, int size)
{
    if (rank != 0) {
        MPI_Send(block, BLOCK, MPI_DOUBLE, 0, step, MPI_COMM_WORLD);
        return;
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/history.%d.bin", dir, step / HISTORY_EVERY);
    FILE *out = fopen(path, "w");
    if (out == NULL)
        MPI_Abort(MPI_COMM_WORLD, 1);
    fwrite(block, sizeof(double), BLOCK, out);
    for (int source = 1; source < size; source++) {
        MPI_Recv(block, BLOCK, MPI_DOUBLE, source, step, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        fwrite(block, sizeof(double), BLOCK, out);
    }
    fclose(out);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc != 3) {
        fprintf(stderr, "usage: converge STEPS DIR\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    int steps = (int)strtol(argv[1], NULL, 10), rank, size;
    uint64_t state = 42; /* the same on every rank, as a global residual would be */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 1; step <= steps; step++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        MPI_Bcast(block, 4, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        solve(8 + (int)(state >> 59), rank, size);
        if (step % HISTORY_EVERY == 0)
            write_history(argv[2], step, rank, size);
    }
    MPI_Finalize();
    return 0;
}
