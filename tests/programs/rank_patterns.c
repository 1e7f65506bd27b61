/* Regular codes whose parameters are formulas in the rank and the step.
 * Usage: rank_patterns STEPS DIR subcommunicators|butterfly|halo|strides|names */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static int rank, size, steps;
static const char *dir;
static double sent[8], received[8];

static void shift_and_reduce(MPI_Comm comm)
{
    int place, members;
    MPI_Comm_rank(comm, &place);
    MPI_Comm_size(comm, &members);
    MPI_Sendrecv(sent, 8, MPI_DOUBLE, (place + 1) % members, 0, received, 8, MPI_DOUBLE,
                 (place + members - 1) % members, 0, comm, MPI_STATUS_IGNORE);
    MPI_Reduce(sent, received, 1, MPI_DOUBLE, MPI_SUM, 0, comm);
}

static void subcommunicators(void)
{
    int dims[2] = {0, 0};
    MPI_Comm row, column;
    MPI_Dims_create(size, 2, dims);
    MPI_Comm_split(MPI_COMM_WORLD, rank / dims[1], rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % dims[1], -rank, &column);
    for (int step = 0; step < steps; step++) {
        shift_and_reduce(row);
        shift_and_reduce(column);
    }
    MPI_Comm_free(&row);
    MPI_Comm_free(&column);
}

static void butterfly(void)
{
    for (int step = 0; step < steps; step++)
        for (int bit = 1; bit < size; bit *= 2)
            MPI_Sendrecv(sent, 8, MPI_DOUBLE, rank ^ bit, step, received, 8, MPI_DOUBLE, rank ^ bit, step,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* A 3-D grid that is not periodic, so that its faces have MPI_PROC_NULL for a neighbour. */
static void halo(void)
{
    int dims[3] = {0, 0, 0}, periodic[3] = {0, 0, 0}, coordinates[3], below, above;
    MPI_Comm grid;
    MPI_Dims_create(size, 3, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periodic, 0, &grid);
    MPI_Cart_coords(grid, rank, 3, coordinates);
    for (int step = 0; step < steps; step++) {
        for (int side = 0; side < 6; side++) {
            MPI_Cart_shift(grid, side / 2, side % 2 == 0 ? 1 : -1, &below, &above);
            MPI_Sendrecv(sent, 8, MPI_DOUBLE, above, side, received, 8, MPI_DOUBLE, below, side, grid,
                         MPI_STATUS_IGNORE);
        }
    }
    MPI_Comm_free(&grid);
}

static int create(const char *name, int group, int number)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s%03d.%d", dir, name, group, number);
    int fd = open(path, O_CREAT | O_WRONLY, 0644);
    CHECK(fd >= 0);
    return fd;
}

/* Each rank writes its block of a 3-D array, row by row. */
static void strides(void)
{
    enum { SIDE = 4 };
    int dims[3] = {0, 0, 0}, fd = create("cube", 0, 0);
    MPI_Dims_create(size, 3, dims);
    off_t row = (off_t)dims[2] * SIDE, plane = row * dims[1] * SIDE, cube = plane * dims[0] * SIDE;
    off_t corner = SIDE * (rank / (dims[1] * dims[2]) * plane + rank / dims[2] % dims[1] * row + rank % dims[2]);
    for (int step = 0; step < steps; step++)
        for (int z = 0; z < SIDE; z++)
            for (int y = 0; y < SIDE; y++)
                CHECK(pwrite(fd, sent, SIDE, step * cube + corner + z * plane + y * row) == SIDE);
    close(fd);
}

/* Four ranks share each file. */
static void names(void)
{
    for (int step = 0; step < steps; step++) {
        int fd = create("group", rank / 4, step);
        CHECK(pwrite(fd, sent, sizeof sent, rank % 4 * (off_t)sizeof sent) == sizeof sent);
        close(fd);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } PATTERNS[] = {{"subcommunicators", subcommunicators},
                    {"butterfly", butterfly},
                    {"halo", halo},
                    {"strides", strides},
                    {"names", names}};
    CHECK(argc == 4);
    steps = (int)strtol(argv[1], NULL, 10);
    dir = argv[2];
    size_t chosen = 0;
    while (strcmp(PATTERNS[chosen].name, argv[3]) != 0)
        CHECK(++chosen < sizeof PATTERNS / sizeof *PATTERNS);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    PATTERNS[chosen].run();
    MPI_Finalize();
    return 0;
}
