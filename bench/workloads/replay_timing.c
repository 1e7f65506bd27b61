/* Jobs whose run time a replay easily gets wrong. Usage: replay_timing MODE ROUNDS
 *
 *   farm      a master hands out tasks, of which one in ten is fifty times as long
 *   probe     rank 0 polls with MPI_Iprobe for a message that comes every 20 ms
 *   test      the same with MPI_Test
 *   overlap   rank 0 polls for it between pieces of work of 100 microseconds
 *   brief     10 microseconds of computation between reductions
 *   turns     the ranks take turns of 10 ms between barriers
 *   types     a datatype is made and freed for each message, with no computation */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_MICROSECONDS = 20000, TURN_MICROSECONDS = 10000, TASK_MICROSECONDS = 2000 };

static int rank, size, word;

static void compute(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        continue;
}

static void hand_out_tasks(long tasks)
{
    for (long task = 0; task < tasks + size - 1; task++) {
        MPI_Status status;
        MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        word = task >= tasks ? 0 : task * task % 31 < 2 ? 50 * TASK_MICROSECONDS : TASK_MICROSECONDS;
        MPI_Send(&word, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
}

static void farm(long tasks)
{
    if (rank == 0)
        hand_out_tasks(tasks);
    for (word = 1; rank > 0 && word > 0; usleep((useconds_t)word)) {
        MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void send_slowly(long rounds)
{
    for (long round = 0; rank == 1 && round < rounds; round++) {
        usleep(MESSAGE_MICROSECONDS);
        MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

static void probe_between(long rounds, double work)
{
    send_slowly(rounds);
    for (long round = 0; rank == 0 && round < rounds; round++) {
        for (int found = 0; !found;) {
            if (work > 0)
                compute(work);
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        }
        MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void probe(long rounds)
{
    probe_between(rounds, 0);
}

static void overlap(long rounds)
{
    probe_between(rounds, 100e-6);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test completes a request */
static void test(long rounds)
{
    send_slowly(rounds);
    for (long round = 0; rank == 0 && round < rounds; round++) {
        MPI_Request request;
        MPI_Irecv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void brief(long rounds)
{
    for (long round = 0; round < rounds; round++) {
        compute(10e-6);
        MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void turns(long rounds)
{
    for (long round = 0; round < rounds; round++) {
        if (round % size == rank)
            usleep(TURN_MICROSECONDS);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void types(long rounds)
{
    static int sent[64], received[64];
    for (long round = 0; round < rounds; round++) {
        MPI_Datatype column;
        MPI_Type_vector(1 + (int)(round % 8), 1, 8, MPI_INT, &column);
        MPI_Type_commit(&column);
        MPI_Sendrecv(sent, 1, column, (rank + 1) % size, 0, received, 1, column, (rank + size - 1) % size, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Type_free(&column);
    }
}

int main(int argc, char **argv)
{
    static const struct mode {
        const char *name;
        void (*run)(long rounds);
    } MODES[] = {{"farm", farm},   {"probe", probe}, {"test", test},   {"overlap", overlap},
                 {"brief", brief}, {"turns", turns}, {"types", types}, {NULL, NULL}};
    const struct mode *mode = MODES;
    while (mode->name != NULL && (argc != 3 || strcmp(argv[1], mode->name) != 0))
        mode++;
    if (mode->name == NULL) {
        fprintf(stderr, "usage: replay_timing farm|probe|test|overlap|brief|turns|types ROUNDS\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    mode->run(strtol(argv[2], NULL, 10));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
