/* An example of a regular SPMD job. Each step does a 2-D halo exchange and a reduction. Every tenth step writes one
 * file per rank through POSIX, and one shared file through MPI-IO. Usage: stencil STEPS DIR [COMPUTE_US]
 * There are nine kinds of rank (corners, edges, interior) at any scale, so the ideal trace size is constant. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { SIDE = 32, CHECKPOINT_EVERY = 10 };

static double field[SIDE][SIDE], halo[4][SIDE];

static void compute(long microseconds)
{
    struct timespec pause = {microseconds / 1000000, microseconds % 1000000 * 1000};
    if (microseconds > 0)
        nanosleep(&pause, NULL);
}

static void exchange(const int neighbour[4], MPI_Comm grid)
{
    MPI_Request requests[8];
    MPI_Status statuses[8];
    int pending = 0;
    for (int side = 0; side < 4; side++) {
        if (neighbour[side] == MPI_PROC_NULL)
            continue;
        MPI_Irecv(halo[side], SIDE, MPI_DOUBLE, neighbour[side], side ^ 1, grid, &requests[pending++]);
        MPI_Isend(field[side], SIDE, MPI_DOUBLE, neighbour[side], side, grid, &requests[pending++]);
    }
    MPI_Waitall(pending, requests, statuses);
}

static void write_private(const char *dir, int step, int rank)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/restart_%06d.r%d", dir, step, rank);
    int fd = open(path, O_CREAT | O_WRONLY | O_TRUNC, 0644);
    for (int row = 0; row < SIDE; row++)
        if (pwrite(fd, field[row], sizeof field[row], (off_t)row * 512) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    close(fd);
}

static void write_shared(const char *dir, int step, MPI_Datatype tile, MPI_Comm grid)
{
    char path[4096];
    MPI_File file;
    snprintf(path, sizeof path, "%s/plot_%06d.dat", dir, step);
    if (MPI_File_open(grid, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_File_set_view(file, 0, MPI_DOUBLE, tile, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, field, SIDE * SIDE, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc < 3) {
        fprintf(stderr, "usage: stencil STEPS DIR [COMPUTE_US]\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    int steps = (int)strtol(argv[1], NULL, 10), rank, size, dims[2] = {0, 0}, periodic[2] = {0, 0}, neighbour[4];
    long compute_us = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    MPI_Comm grid;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periodic, 0, &grid);
    MPI_Comm_rank(grid, &rank);
    MPI_Cart_shift(grid, 0, 1, &neighbour[0], &neighbour[1]);
    MPI_Cart_shift(grid, 1, 1, &neighbour[2], &neighbour[3]);

    MPI_Datatype tile;
    int global[2] = {dims[0] * SIDE, dims[1] * SIDE};
    int spread[2] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_BLOCK};
    int block[2] = {MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG};
    MPI_Type_create_darray(size, rank, 2, global, spread, block, dims, MPI_ORDER_C, MPI_DOUBLE, &tile);
    MPI_Type_commit(&tile);

    for (int step = 1; step <= steps; step++) {
        double local = step, total;
        compute(compute_us);
        exchange(neighbour, grid);
        MPI_Allreduce(&local, &total, 1, MPI_DOUBLE, MPI_SUM, grid);
        if (step % CHECKPOINT_EVERY == 0) {
            write_private(argv[2], step, rank);
            write_shared(argv[2], step, tile, grid);
        }
    }
    MPI_Type_free(&tile);
    MPI_Comm_free(&grid);
    MPI_Finalize();
    return 0;
}
