/* A random mix of halo exchanges on a Cartesian grid. Ranks at its borders fold these calls in many different ways.
 * Usage: random_halo SEED */
#include <mpi.h>
#include <stdlib.h>

enum { AXES = 3, SIDES = 2 * AXES, ROOM = 512, MOST_PHASES = 3, STYLES = 5 };

static int dimensions, coordinates[AXES], neighbours[SIDES];
static char in[SIDES][ROOM], out[ROOM];
static MPI_Comm grid;
static unsigned long state;

/* All ranks draw the same numbers. */
static int draw(int limit)
{
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (int)((state >> 33) % (unsigned)limit);
}

static void shift(int side, int count)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int from = neighbours[side ^ 1];
    if (from != MPI_PROC_NULL)
        MPI_Irecv(in[side], ROOM, MPI_CHAR, from, side, grid, &request);
    if (neighbours[side] != MPI_PROC_NULL)
        MPI_Send(out, count, MPI_CHAR, neighbours[side], side, grid);
    if (from != MPI_PROC_NULL)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Exchanges with some sides at once. */
static void swap(int first, int end, int count, int skips)
{
    MPI_Request requests[2 * SIDES];
    MPI_Status statuses[2 * SIDES];
    int pending = 0;
    for (int side = first; side < end; side++)
        if (!skips || neighbours[side] != MPI_PROC_NULL)
            MPI_Irecv(in[side], ROOM, MPI_CHAR, neighbours[side], side ^ 1, grid, &requests[pending++]);
    for (int side = first; side < end; side++)
        if (!skips || neighbours[side] != MPI_PROC_NULL)
            MPI_Isend(out, count + side, MPI_CHAR, neighbours[side], side, grid, &requests[pending++]);
    MPI_Waitall(pending, requests, statuses);
}

static void exchange(int style, int count)
{
    for (int side = 0; side < 2 * dimensions; side++) {
        if (style == 0)
            shift(side, count + side);
        else if (style == 1)
            MPI_Sendrecv(out, count, MPI_CHAR, neighbours[side], 0, in, ROOM, MPI_CHAR, neighbours[side ^ 1], 0, grid,
                         MPI_STATUS_IGNORE);
        else if (style == 2 && side % 2 == 0)
            swap(side, side + 2, count, 1);
    }
    if (style > 2)
        swap(0, 2 * dimensions, count, style == 3);
}

int main(int argc, char **argv)
{
    int rank, size, sizes[AXES] = {0}, periodic[AXES], styles[MOST_PHASES], repeats[MOST_PHASES];
    MPI_Init(&argc, &argv);
    state = strtoul(argv[1], NULL, 10);
    dimensions = 1 + draw(AXES);
    for (int axis = 0; axis < AXES; axis++)
        periodic[axis] = draw(4) == 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, dimensions, sizes);
    MPI_Cart_create(MPI_COMM_WORLD, dimensions, sizes, periodic, 0, &grid);
    MPI_Comm_rank(grid, &rank);
    MPI_Cart_coords(grid, rank, dimensions, coordinates);
    for (int side = 0; side < 2 * dimensions; side += 2)
        MPI_Cart_shift(grid, side / 2, 1, &neighbours[side], &neighbours[side + 1]);

    int phases = 1 + draw(MOST_PHASES), steps = 3 + draw(20), barrier_every = 1 + draw(8), growth = draw(3);
    for (int phase = 0; phase < phases; phase++) {
        styles[phase] = draw(STYLES);
        repeats[phase] = draw(4);
    }
    for (int step = 0; step < steps; step++) {
        for (int phase = 0; phase < phases; phase++)
            for (int left = repeats[phase] > 0 ? repeats[phase] : 1 + draw(3); left > 0; left--)
                exchange(styles[phase], growth * step + 3 * left + 8 * coordinates[0] + phase);
        if (step % barrier_every == barrier_every - 1)
            MPI_Barrier(grid);
    }
    return MPI_Finalize();
}
