#include "jobs.h"

#include "compress/peer_coding.h"

enum { AXES = 3, SIDES = 2 * AXES, STEPS = 30, CHECKPOINT_EVERY = 10, PLANES = 16, PLANE_BYTES = 2048 };
enum { TILE_BYTES = PLANES * PLANE_BYTES, STEP_NANOSECONDS = 1000000 };
/* Stand-ins for the codes of named constants, which are all negative. */
enum { NOBODY = -2, WORLD = -2, DOUBLE = -5, SUM = -3, AS_POSTED = -1 };
enum site {
    CREATE,
    SUBARRAY,
    IRECV,
    ISEND,
    WAITALL,
    ALLREDUCE,
    OPEN,
    PWRITE,
    CLOSE,
    FILE_OPEN,
    WRITE_AT,
    BENEATH,
    FILE_CLOSE
};

struct grid {
    int64_t rank, ranks, sizes[AXES], place[AXES], neighbours[SIDES];
    size_t neighbour_count;
};

/* Returns a rank's place in the most even grid that the factors of `ranks` allow. */
static struct grid grid_of(int64_t rank, int64_t ranks)
{
    struct grid grid = {rank, ranks, {1, 1, 1}, {0}, {0}, 0};
    for (int64_t left = ranks, factor = 2, axis = 0; left > 1; factor++)
        for (; left % factor == 0; left /= factor)
            grid.sizes[axis++ % AXES] *= factor;
    for (int64_t axis = 0, stride = ranks; axis < AXES; axis++) {
        stride /= grid.sizes[axis];
        grid.place[axis] = rank / stride % grid.sizes[axis];
        grid.neighbours[2 * axis] = grid.place[axis] > 0 ? rank - stride : NOBODY;
        grid.neighbours[2 * axis + 1] = grid.place[axis] + 1 < grid.sizes[axis] ? rank + stride : NOBODY;
    }
    for (int side = 0; side < SIDES; side++)
        grid.neighbour_count += grid.neighbours[side] != NOBODY;
    return grid;
}

static void set_up(struct simulated_process *process, const struct grid *grid)
{
    int64_t whole[AXES], starts[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        whole[axis] = PLANES * grid->sizes[axis];
        starts[axis] = PLANES * grid->place[axis];
    }
    simulated_begin(process, FUNCTION_MPI_Cart_create, CREATE, 0, 0);
    PUT(process, WORLD, AXES);
    simulated_put_array(process, grid->sizes, AXES, 1);
    simulated_put_array(process, (const int64_t[AXES]){0}, AXES, 1);
    PUT(process, 0, 0, 0);
    simulated_put_array(process, (const int64_t[]){0, 1, grid->ranks}, 3, 1);
    simulated_end(process, 0, 200000, 1000);

    simulated_begin(process, FUNCTION_MPI_Type_create_subarray, SUBARRAY, 0, 0);
    PUT(process, AXES);
    simulated_put_array(process, whole, AXES, 1);
    simulated_put_array(process, (const int64_t[AXES]){PLANES, PLANES, PLANES}, AXES, 1);
    simulated_put_array(process, starts, AXES, 1);
    PUT(process, -1, DOUBLE, 0, 0);
    simulated_end(process, 0, 3000, 1000);
}

static void exchange(struct simulated_process *process, const struct grid *grid)
{
    int64_t place = place_of(grid->rank, grid->ranks), requests[2 * SIDES], statuses[2 * SIDES][4];
    size_t pending = 0;
    for (int posting = 0; posting < 2 * SIDES; posting++) {
        int side = posting / 2, sends = posting % 2;
        if (grid->neighbours[side] == NOBODY)
            continue;
        simulated_begin(process, sends ? FUNCTION_MPI_Isend : FUNCTION_MPI_Irecv, IRECV + sends, 0, 0);
        PUT(process, PLANE_BYTES / 8, DOUBLE, 8, peer_encode(grid->neighbours[side], place), side ^ !sends, 0, place,
            (int64_t)pending, 0);
        simulated_end(process, PLANE_BYTES, 400, pending == 0 ? STEP_NANOSECONDS : 50);
        requests[pending] = statuses[pending][0] = (int64_t)pending;
        statuses[pending][1] = statuses[pending][2] = statuses[pending][3] = AS_POSTED;
        pending++;
    }
    simulated_begin(process, FUNCTION_MPI_Waitall, WAITALL, 0, 0);
    PUT(process, (int64_t)pending);
    simulated_put_array(process, requests, pending, 1);
    simulated_put_array(process, NULL, 0, 1);
    simulated_put_array(process, statuses[0], pending, 4);
    PUT(process, 0, 0);
    simulated_end(process, 0, 20000, 50);

    simulated_begin(process, FUNCTION_MPI_Allreduce, ALLREDUCE, 0, 0);
    PUT(process, 0, 1, DOUBLE, 8, SUM, 0, 0);
    simulated_end(process, 8, 30000, 100);
}

static void private_path(char path[64], uint64_t checkpoint, int64_t rank)
{
    (void)snprintf(path, 64, "/out/restart_%06d.r%lld", (int)(checkpoint + 1) * CHECKPOINT_EVERY, (long long)rank);
}

static void write_private(struct simulated_process *process, uint64_t checkpoint)
{
    char path[64];
    private_path(path, checkpoint, process->rank);
    struct name_row file = stream_add_name(&process->stream, path);
    simulated_begin(process, FUNCTION_open, OPEN, 0, file.name);
    PUT(process, file.row, 13, 0644, 0, 0, 0, -2, 4096, 1 << 20, 1);
    simulated_end(process, 0, 300000, 2000);
    for (int64_t plane = 0; plane < PLANES; plane++) {
        simulated_begin(process, FUNCTION_pwrite, PWRITE, 0, file.name);
        PUT(process, 0, file.row, PLANE_BYTES, 0, 0, plane * PLANE_BYTES, 8, 0);
        simulated_end(process, PLANE_BYTES, 5000, 50);
    }
    simulated_begin(process, FUNCTION_close, CLOSE, 0, file.name);
    PUT(process, 0, file.row, 0);
    simulated_end(process, 0, 50000, 50);
}

static void write_shared(struct simulated_process *process, uint64_t checkpoint)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/out/plot_%06d.dat", (int)(checkpoint + 1) * CHECKPOINT_EVERY);
    struct name_row file = stream_add_name(&process->stream, path);
    int64_t offset = process->rank * TILE_BYTES;
    simulated_begin(process, FUNCTION_MPI_File_open, FILE_OPEN, 0, file.name);
    PUT(process, 0, file.row, 5, -1, 0);
    simulated_put_array(process, NULL, 0, 1);
    PUT(process, 0);
    simulated_end(process, 0, 500000, 2000);

    simulated_begin(process, FUNCTION_MPI_File_write_at_all, WRITE_AT, 0, file.name);
    PUT(process, 0, file.row, offset, 0, offset, TILE_BYTES / 8, DOUBLE, 8, 1, 0);
    simulated_end(process, TILE_BYTES, 400000, 100);
    simulated_begin(process, FUNCTION_pwrite, BENEATH, 1, file.name);
    PUT(process, 0, file.row, TILE_BYTES, 0, 0, offset, 8, 0);
    simulated_end(process, TILE_BYTES, 100000, 0);

    simulated_begin(process, FUNCTION_MPI_File_close, FILE_CLOSE, 0, file.name);
    PUT(process, 0, file.row, 0);
    simulated_end(process, 0, 100000, 100);
}

static void run(struct simulated_process *process, int64_t ranks)
{
    struct grid grid = grid_of(process->rank, ranks);
    set_up(process, &grid);
    for (uint64_t step = 0; step < STEPS; step++) {
        exchange(process, &grid);
        if (step % CHECKPOINT_EVERY == CHECKPOINT_EVERY - 1) {
            write_private(process, step / CHECKPOINT_EVERY);
            write_shared(process, step / CHECKPOINT_EVERY);
        }
    }
}

static int64_t nth_neighbour(const struct grid *grid, uint64_t n)
{
    for (size_t side = 0, skipped = 0;; side++)
        if (grid->neighbours[side] != NOBODY && skipped++ == n % grid->neighbour_count)
            return grid->neighbours[side];
}

static bool check(const rondo_call *call, int64_t ranks, uint64_t seen)
{
    struct grid grid = grid_of(call->rank, ranks);
    const char *name = call->function->name;
    char path[64];
    private_path(path, seen, call->rank);
    if (strcmp(name, "MPI_Isend") == 0 || strcmp(name, "MPI_Irecv") == 0)
        return call->args[3].value == nth_neighbour(&grid, seen);
    if (strcmp(name, "MPI_Type_create_subarray") == 0)
        return call->args[3].items[0] == PLANES * grid.place[0] && call->args[3].items[1] == PLANES * grid.place[1] &&
               call->args[3].items[2] == PLANES * grid.place[2];
    if (strcmp(name, "open") == 0)
        return strcmp(call->file, path) == 0;
    return call->depth == 0 || call->offset == call->rank * TILE_BYTES;
}

const struct simulated_job STENCIL_JOB = {"stencil", run, check, NULL};
