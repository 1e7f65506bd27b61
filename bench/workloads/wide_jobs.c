/* Runs on real ranks the two jobs that bench/tools/simulate.c simulates. Usage: wide_jobs stencil|alltoallv DIR */
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { AXES = 3, STEPS = 30, CHECKPOINT_EVERY = 10, SIDE = 16, PLANE = SIDE * SIDE, EXCHANGES = 2, MOST_COUNT = 1024 };

static double field[SIDE][PLANE], halo[2 * AXES][PLANE];

static void check(int ok, const char *what)
{
    if (!ok) {
        perror(what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void checkpoint(const char *dir, int step, int rank)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/restart_%06d.r%d", dir, step, rank);
    int fd = open(path, O_CREAT | O_WRONLY | O_TRUNC, 0644);
    for (int plane = 0; plane < SIDE; plane++)
        check(pwrite(fd, field[plane], sizeof *field, plane * (off_t)sizeof *field) == sizeof *field, path);
    close(fd);

    MPI_File file;
    (void)snprintf(path, sizeof path, "%s/plot_%06d.dat", dir, step);
    check(MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS,
          path);
    MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof field, field, SIDE * PLANE, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void stencil(const char *dir, int rank, int size)
{
    int dims[AXES] = {0}, periodic[AXES] = {0}, neighbours[2 * AXES];
    MPI_Comm grid;
    MPI_Dims_create(size, AXES, dims);
    MPI_Cart_create(MPI_COMM_WORLD, AXES, dims, periodic, 0, &grid);
    for (int side = 0; side < 2 * AXES; side += 2)
        MPI_Cart_shift(grid, side / 2, 1, &neighbours[side], &neighbours[side + 1]);
    for (int step = 1; step <= STEPS; step++) {
        MPI_Request requests[4 * AXES];
        MPI_Status statuses[4 * AXES];
        int pending = 0;
        for (int side = 0; side < 2 * AXES; side++) {
            if (neighbours[side] == MPI_PROC_NULL)
                continue;
            MPI_Irecv(halo[side], PLANE, MPI_DOUBLE, neighbours[side], side ^ 1, grid, &requests[pending++]);
            MPI_Isend(field[side], PLANE, MPI_DOUBLE, neighbours[side], side, grid, &requests[pending++]);
        }
        MPI_Waitall(pending, requests, statuses);
        MPI_Allreduce(field[0], halo[0], 1, MPI_DOUBLE, MPI_SUM, grid);
        if (step % CHECKPOINT_EVERY == 0)
            checkpoint(dir, step, rank);
    }
    MPI_Comm_free(&grid);
}

static int count_between(int from, int to, int step)
{
    uint64_t mixed = ((uint64_t)from << 40 | (uint64_t)to << 8 | (uint64_t)step) * 0x9e3779b97f4a7c15U;
    return (int)(((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U >> 32) % MOST_COUNT);
}

static void alltoallv(int rank, int size)
{
    int(*lists)[size] = calloc(4, sizeof *lists);
    char(*data)[size * MOST_COUNT] = calloc(2, sizeof *data);
    if (lists == NULL || data == NULL)
        abort();
    for (int step = 0; step < EXCHANGES; step++) {
        for (int peer = 0; peer < size; peer++) {
            lists[0][peer] = count_between(rank, peer, step);
            lists[1][peer] = peer == 0 ? 0 : lists[1][peer - 1] + lists[0][peer - 1];
            lists[2][peer] = count_between(peer, rank, step);
            lists[3][peer] = peer == 0 ? 0 : lists[3][peer - 1] + lists[2][peer - 1];
        }
        MPI_Alltoallv(data[0], lists[0], lists[1], MPI_BYTE, data[1], lists[2], lists[3], MPI_BYTE, MPI_COMM_WORLD);
    }
    free(lists);
    free(data);
}

int main(int argc, char **argv)
{
    int rank, size;
    if (argc != 3) {
        (void)fprintf(stderr, "usage: wide_jobs stencil|alltoallv DIR\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "stencil") == 0)
        stencil(argv[2], rank, size);
    else
        alltoallv(rank, size);
    MPI_Finalize();
    return 0;
}
