/* Halo exchanges on a process grid, in the ways that people write them.
 * Usage: grid_halo SIZES PERIODIC [OPTION...]
 *   SIZES     such as 3x4x2: the ranks along x, y and z
 *   PERIODIC  the axes that wrap around, such as xz, or - for none
 * Options:
 *   faces     only the neighbours along the axes, and not the diagonal ones
 *   null      a missing neighbour is MPI_PROC_NULL, instead of being skipped
 *   apart     all receives come before all sends
 *   sites     each direction has call sites of its own
 *   axes      one axis after the other, each with its own MPI_Waitall
 *   solver    each step repeats the exchange a varying number of times
 *   sendrecv  uses MPI_Sendrecv, with MPI_PROC_NULL
 *   xfast     x varies fastest with the rank, and not slowest
 *   cart, dup uses a Cartesian or a duplicated communicator
 *   varied    message sizes change from step to step without a pattern
 *   output    every fifth step, each rank writes its tile to the file "field" */
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 8, DIRECTIONS = 27, STEPS = 20, RECEIVE = 1, SEND = 2 };

static int sizes[3] = {1, 1, 1}, periodic[3], here[3], dimensions, pending, step;
static bool faces, null, sites, sendrecv, xfast, varied;
static double in[DIRECTIONS][2 * SIDE * SIDE], out[2 * SIDE * SIDE];
static MPI_Request requests[2 * DIRECTIONS];
static MPI_Comm comm;

static bool has_option(char **argv, const char *name)
{
    for (argv += 3; *argv != NULL; argv++)
        if (strcmp(*argv, name) == 0)
            return true;
    return false;
}

static int neighbour(int direction)
{
    int move[3] = {direction / 9 - 1, direction / 3 % 3 - 1, direction % 3 - 1}, at[3];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = here[axis] + move[axis];
        if (periodic[axis])
            at[axis] = (at[axis] + sizes[axis]) % sizes[axis];
        if (at[axis] < 0 || at[axis] >= sizes[axis])
            return MPI_PROC_NULL;
    }
    return xfast ? (at[2] * sizes[1] + at[1]) * sizes[0] + at[0] : (at[0] * sizes[1] + at[1]) * sizes[2] + at[2];
}

static inline __attribute__((always_inline)) void post(int dx, int dy, int dz, int what)
{
    int direction = 9 * (dx + 1) + 3 * (dy + 1) + dz + 1, moves = abs(dx) + abs(dy) + abs(dz);
    int peer = neighbour(direction), room = (dx ? 1 : SIDE) * (dy ? 1 : SIDE) * (dz ? 1 : SIDE) + (varied ? SIDE : 0);
    int count = room - (varied ? (int)(random() % SIDE) : 0);
    if (moves == 0 || (faces && moves > 1) || (dy != 0 && dimensions < 2) || (dz != 0 && dimensions < 3))
        return;
    if (sendrecv) {
        MPI_Sendrecv(out, count, MPI_DOUBLE, peer, direction, in[direction], room, MPI_DOUBLE,
                     neighbour(DIRECTIONS - 1 - direction), direction, comm, MPI_STATUS_IGNORE);
        return;
    }
    if (peer == MPI_PROC_NULL && !null)
        return;
    if (what & RECEIVE)
        MPI_Irecv(in[direction], room, MPI_DOUBLE, peer, DIRECTIONS - 1 - direction, comm, &requests[pending++]);
    if (what & SEND)
        MPI_Isend(out, count, MPI_DOUBLE, peer, direction, comm, &requests[pending++]);
}

#define POST_ROW(dx, dy) (post(dx, dy, -1, what), post(dx, dy, 0, what), post(dx, dy, 1, what))
#define POST_PLANE(dx) (POST_ROW(dx, -1), POST_ROW(dx, 0), POST_ROW(dx, 1))

static __attribute__((noinline)) void post_all(int what)
{
    if (sites) {
        POST_PLANE(-1);
        POST_PLANE(0);
        POST_PLANE(1);
        return;
    }
    /* Volatile counters keep the compiler from unrolling the loops into many call sites. */
    for (volatile int dx = -1; dx <= 1; dx++)
        for (volatile int dy = -1; dy <= 1; dy++)
            for (volatile int dz = -1; dz <= 1; dz++)
                post(dx, dy, dz, what);
}

static void exchange_by_axes(bool apart)
{
    for (volatile int axis = 0; axis < dimensions; axis++) {
        pending = 0;
        for (volatile int side = -1; side <= 1; side += 2)
            post(axis == 0 ? side : 0, axis == 1 ? side : 0, axis == 2 ? side : 0, apart ? RECEIVE : RECEIVE | SEND);
        for (volatile int side = -1; apart && side <= 1; side += 2)
            post(axis == 0 ? side : 0, axis == 1 ? side : 0, axis == 2 ? side : 0, SEND);
        MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
    }
}

static void exchange(bool apart)
{
    pending = 0;
    post_all(apart ? RECEIVE : RECEIVE | SEND);
    if (apart)
        post_all(SEND);
    if (!sendrecv)
        MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
}

static void write_tile(void)
{
    int fd = open("field", O_WRONLY | O_CREAT, 0644);
    off_t tile = here[0] + sizes[0] * (here[1] + (off_t)sizes[1] * here[2]);
    if (pwrite(fd, out, SIDE, tile * SIDE) != SIDE)
        MPI_Abort(MPI_COMM_WORLD, 1);
    close(fd);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (char *at = argv[1]; *at != '\0' && dimensions < 3; at += *at == 'x', dimensions++) {
        sizes[dimensions] = (int)strtol(at, &at, 10);
        periodic[dimensions] = strchr(argv[2], 'x' + dimensions) != NULL;
    }
    faces = has_option(argv, "faces");
    null = has_option(argv, "null");
    sites = has_option(argv, "sites");
    sendrecv = has_option(argv, "sendrecv");
    xfast = has_option(argv, "xfast");
    varied = has_option(argv, "varied");
    srandom((unsigned)rank);
    for (int i = 0, rest = rank; i < 3; i++) {
        int axis = xfast ? i : 2 - i;
        here[axis] = rest % sizes[axis];
        rest /= sizes[axis];
    }
    comm = MPI_COMM_WORLD;
    if (has_option(argv, "cart"))
        MPI_Cart_create(MPI_COMM_WORLD, dimensions, sizes, periodic, 0, &comm);
    if (has_option(argv, "dup"))
        MPI_Comm_dup(comm, &comm);

    for (step = 1; step <= STEPS; step++) {
        double residual = step, total;
        bool is_solver = has_option(argv, "solver");
        for (int rounds = is_solver ? 3 + step * step % 23 % 7 : 1; rounds > 0; rounds--) {
            (has_option(argv, "axes") ? exchange_by_axes : exchange)(has_option(argv, "apart"));
            MPI_Allreduce(&residual, &total, 1, MPI_DOUBLE, MPI_SUM, comm);
        }
        if (is_solver)
            MPI_Barrier(comm);
        if (has_option(argv, "output") && step % 5 == 0)
            write_tile();
    }
    return MPI_Finalize();
}
