/* A time-step loop whose parts take known times, and which measures them with its own clock.
 * Usage: timed_loops regular|irregular
 * Rank 0 prints the seconds of each part. In an irregular run, the calls of `adapt` never repeat, so that the steps do
 * not fold into a loop. */
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { WARM_UP_STEPS = 30, STEPS = 120, SWEEPS = 3, SAVE_EVERY = 20, BLOCKS = 4, BLOCK_BYTES = 2048 };

static double in_sweeps, in_forces, in_saves;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void compute(long microseconds)
{
    nanosleep(&(struct timespec){0, microseconds * 1000}, NULL);
}

static NOINLINE void sweep(int peer)
{
    double out[16] = {0}, in[16], start = now();
    for (int i = 0; i < SWEEPS; i++) {
        MPI_Request request;
        MPI_Irecv(in, 16, MPI_DOUBLE, peer, 7, MPI_COMM_WORLD, &request); /* first of sweep */
        compute(500);
        MPI_Send(out, 16, MPI_DOUBLE, peer, 7, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* last of sweep */
    }
    in_sweeps += now() - start;
}

static NOINLINE void adapt(void)
{
    static unsigned seed = 1;
    for (int i = 0; i < 12; i++) {
        int number = 0, choice = rand_r(&seed) % 3;
        if (choice == 0)
            MPI_Comm_rank(MPI_COMM_WORLD, &number);
        else if (choice == 1)
            MPI_Comm_size(MPI_COMM_WORLD, &number);
        else
            MPI_Type_size(MPI_INT, &number);
    }
}

static NOINLINE void save(int step, int rank)
{
    static const char BLOCK[BLOCK_BYTES];
    char path[64];
    double start = now();
    snprintf(path, sizeof path, "<b>save_%d.%d", step, rank);
    int fd = open(path, O_CREAT | O_WRONLY, 0644);
    for (int block = 0; block < BLOCKS; block++) {
        compute(6000);
        if (write(fd, BLOCK, sizeof BLOCK) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    close(fd);
    in_saves += now() - start;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool is_irregular = argc > 1 && strcmp(argv[1], "irregular") == 0;
    double start = now();
    for (int step = 0; step < WARM_UP_STEPS; step++) {
        MPI_Barrier(MPI_COMM_WORLD); /* warm-up */
        compute(step + 1 < WARM_UP_STEPS ? 4000 : 0);
    }
    double in_warm_up = now() - start;
    compute(100000);

    start = now();
    for (int step = 1; step <= STEPS; step++) {
        sweep(rank ^ 1); /* first of step */
        double forces_start = now(), sum = 0;
        compute(3000);
        in_forces += now() - forces_start;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (is_irregular)
            adapt();
        if (step % SAVE_EVERY == 0)
            save(step, rank); /* last of step */
    }
    if (rank == 0)
        printf("warm_up %f\nsteps %f\nsweeps %f\nforces %f\nsaves %f\n", in_warm_up, now() - start, in_sweeps,
               in_forces, in_saves);
    MPI_Finalize();
    return 0;
}
