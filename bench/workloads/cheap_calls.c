/* Makes the cheap calls that real applications make by the million, on one rank, and prints a report (timing.h).
 * Usage: cheap_calls MODE [STEPS]
 *
 *   contiguous, vector, subarray   makes, commits and frees a datatype for each message
 *   flush, flush-local-all         MPI_Put, and then MPI_Win_flush or MPI_Win_flush_local_all
 *   queries                        asks for the rank, the ranks, and a datatype's size and extent
 *   test, testany, iprobe          polls for a message that has not been sent
 *
 * Each of 50,000 steps visits the six faces of a block, from two callers and under three frames of stack. */
#include "timing.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { FACES = 6, SIDE = 16, UNSENT_TAG = 99 };

static double block[SIDE][SIDE];
static MPI_Request receives[FACES];
static MPI_Win window;

/* MPI_PROC_NULL keeps the time of the transfer from hiding that of the tracer. */
static int send_and_free(MPI_Datatype type, int face)
{
    MPI_Type_commit(&type);
    MPI_Send(block, 1, type, MPI_PROC_NULL, face, MPI_COMM_WORLD);
    MPI_Type_free(&type);
    return 3;
}

/* Each of the following functions visits one face, and returns how many calls it made. */

static int send_contiguous(int face)
{
    MPI_Datatype type;
    MPI_Type_contiguous(SIDE - face, MPI_DOUBLE, &type);
    return 1 + send_and_free(type, face);
}

static int send_vector(int face)
{
    MPI_Datatype type;
    MPI_Type_vector(SIDE - face, 2, SIDE, MPI_DOUBLE, &type);
    return 1 + send_and_free(type, face);
}

static int send_subarray(int face)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(2, (int[]){SIDE, SIDE}, (int[]){SIDE - face, 2}, (int[]){face, 1}, MPI_ORDER_C, MPI_DOUBLE,
                             &type);
    return 1 + send_and_free(type, face);
}

static int put(int face)
{
    MPI_Put(block[face], SIDE, MPI_DOUBLE, 0, face * SIDE, SIDE, MPI_DOUBLE, window);
    return 1;
}

static int put_and_flush(int face)
{
    int calls = put(face);
    MPI_Win_flush(0, window);
    return calls + 1;
}

static int put_and_flush_local_all(int face)
{
    int calls = put(face);
    MPI_Win_flush_local_all(window);
    return calls + 1;
}

static int query(int face)
{
    MPI_Datatype type = face % 2 == 0 ? MPI_DOUBLE : MPI_INT;
    int rank, ranks, size;
    MPI_Aint lower, extent;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &lower, &extent);
    return 4;
}

static int test(int face)
{
    int arrived;
    MPI_Test(&receives[face], &arrived, MPI_STATUS_IGNORE);
    return 1;
}

static int testany(int face)
{
    (void)face;
    int index, arrived;
    MPI_Testany(FACES, receives, &index, &arrived, MPI_STATUS_IGNORE);
    return 1;
}

static int iprobe(int face)
{
    (void)face;
    int arrived;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, UNSENT_TAG, MPI_COMM_WORLD, &arrived, &status);
    return 1;
}

static const struct mode {
    const char *name, *function;
    int (*visit)(int face);
} MODES[] = {
    {"contiguous", "MPI_Type_contiguous", send_contiguous},
    {"vector", "MPI_Type_vector", send_vector},
    {"subarray", "MPI_Type_create_subarray", send_subarray},
    {"flush", "MPI_Win_flush", put_and_flush},
    {"flush-local-all", "MPI_Win_flush_local_all", put_and_flush_local_all},
    {"queries", "MPI_Type_size", query},
    {"test", "MPI_Test", test},
    {"testany", "MPI_Testany", testany},
    {"iprobe", "MPI_Iprobe", iprobe},
};

__attribute__((noinline)) static long visit_faces(const struct mode *mode, int first, int end)
{
    long calls = 0;
    for (int face = first; face < end; face++)
        calls += mode->visit(face);
    return calls;
}

__attribute__((noinline)) static long take_step(const struct mode *mode)
{
    long calls = visit_faces(mode, 0, FACES / 2);
    return calls + visit_faces(mode, FACES / 2, FACES);
}

static void begin_communication(void)
{
    void *memory;
    MPI_Win_allocate(sizeof block, sizeof **block, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    for (int face = 0; face < FACES; face++)
        MPI_Irecv(block[FACES + face], SIDE, MPI_DOUBLE, 0, face, MPI_COMM_WORLD, &receives[face]);
}

static void end_communication(void)
{
    MPI_Status statuses[FACES];
    for (int face = 0; face < FACES; face++)
        MPI_Send(block[face], SIDE, MPI_DOUBLE, 0, face, MPI_COMM_WORLD);
    MPI_Waitall(FACES, receives, statuses);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    const struct mode *mode = NULL;
    for (size_t m = 0; argc > 1 && m < sizeof MODES / sizeof *MODES; m++)
        mode = strcmp(argv[1], MODES[m].name) == 0 ? &MODES[m] : mode;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 50000;
    if (mode == NULL || steps < 1) {
        (void)fprintf(stderr,
                      "usage: cheap_calls contiguous|vector|subarray|flush|flush-local-all|queries|test|testany|"
                      "iprobe [STEPS]\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    begin_communication();
    struct report report = {.function = mode->function, .function_calls = steps * FACES};
    double start = now();
    for (long step = 0; step < steps; step++)
        report.calls += take_step(mode);
    report.seconds = now() - start;
    end_communication();
    print_report(report);
    return MPI_Finalize();
}
