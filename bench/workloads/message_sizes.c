/* Sends messages whose sizes are a random choice among eight, and prints a report (timing.h). Link it with -lm.
 * Usage: message_sizes even|skewed [MESSAGES]
 *
 * Each rank makes its own 1,000,000 choices, and sends to the next rank. The last sends to MPI_PROC_NULL, so on one
 * rank the trace holds each choice once. The report's entropy and `function_calls` are those of all ranks. */
#include "random.h"
#include "timing.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { CHOICES = 8, ALL_ODDS = 1000, MOST_BYTES = 8192 };

static const int SIZES[CHOICES] = {1352, 40, 7208, 312, 4096, 96, 2744, 648};
static const int EVEN[CHOICES] = {125, 125, 125, 125, 125, 125, 125, 125};
static const int SKEWED[CHOICES] = {700, 130, 70, 45, 25, 15, 10, 5};

static int choose_size(const int *odds, uint64_t *state)
{
    int choice = 0;
    for (int left = (int)(next_random(state) % ALL_ODDS); choice < CHOICES - 1 && left >= odds[choice]; choice++)
        left -= odds[choice];
    return SIZES[choice];
}

static double bits_per_choice(const int *odds)
{
    double bits = 0;
    for (int choice = 0; choice < CHOICES; choice++) {
        double probability = (double)odds[choice] / ALL_ODDS;
        bits -= probability * log2(probability);
    }
    return bits;
}

int main(int argc, char **argv)
{
    static char in[MOST_BYTES], out[MOST_BYTES];
    const char *name = argc > 1 ? argv[1] : "";
    const int *odds = strcmp(name, "even") == 0 ? EVEN : strcmp(name, "skewed") == 0 ? SKEWED : NULL;
    long messages = argc > 2 ? strtol(argv[2], NULL, 10) : 1000000;
    if (odds == NULL || messages < 1) {
        (void)fprintf(stderr, "usage: message_sizes even|skewed [MESSAGES]\n");
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int next = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    uint64_t state = 1 + (uint64_t)rank;
    double start = now();
    for (long i = 0; i < messages; i++) {
        if (rank > 0)
            MPI_Recv(in, MOST_BYTES, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(out, choose_size(odds, &state), MPI_BYTE, next, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        print_report((struct report){messages, now() - start, "MPI_Send", messages * ranks,
                                     (double)(messages * ranks) * bits_per_choice(odds) / 8});
    return MPI_Finalize();
}
