/* Makes calls with requests on one rank, as halo exchanges do, and prints a report (timing.h). Link it with -lm.
 * Usage: halo MODE [STEPS [NEIGHBOURS]]
 *
 *   regular   six receives, six sends and MPI_Waitall, for 100,000 steps
 *   varied    the same with random sizes
 *   drain     26 receives that complete in random order through MPI_Waitany, for 10,000 steps
 *   drain-testany, drain-waitsome, drain-testsome   the same through those functions
 *
 * The sender and the receiver both see each random choice, and the reported entropy counts it once. */
#include "random.h"
#include "timing.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { FACES = 6, MESSAGE_BYTES = 64, MOST_NEIGHBOURS = 4096 };
enum mode { REGULAR, VARIED, WAITANY, TESTANY, WAITSOME, TESTSOME, MODES };

static char in[MOST_NEIGHBOURS][MESSAGE_BYTES], out[MESSAGE_BYTES];
static MPI_Request requests[MOST_NEIGHBOURS];
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE; /* gcc takes the constant for an empty array */

static int random_below(int limit)
{
    static uint64_t state = 1;
    return (int)(next_random(&state) % (unsigned)limit);
}

static long exchange(enum mode mode)
{
    for (int i = 0; i < FACES; i++)
        MPI_Irecv(in[i], MESSAGE_BYTES, MPI_CHAR, 0, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < FACES; i++)
        MPI_Isend(out, mode == VARIED ? 1 + random_below(MESSAGE_BYTES) : MESSAGE_BYTES, MPI_CHAR, 0, i, MPI_COMM_WORLD,
                  &requests[FACES + i]);
    MPI_Waitall(2 * FACES, requests, no_statuses);
    return 2 * FACES + 1;
}

/* Returns how many calls it took to complete the one receive that has a message. */
static long complete_receive(enum mode mode, int neighbours)
{
    static int indices[MOST_NEIGHBOURS];
    long calls = 0;
    for (int completed = 0; completed == 0; calls++) {
        if (mode == WAITANY)
            completed = MPI_Waitany(neighbours, requests, indices, MPI_STATUS_IGNORE) == MPI_SUCCESS;
        else if (mode == TESTANY)
            MPI_Testany(neighbours, requests, indices, &completed, MPI_STATUS_IGNORE);
        else if (mode == WAITSOME)
            MPI_Waitsome(neighbours, requests, &completed, indices, no_statuses);
        else
            MPI_Testsome(neighbours, requests, &completed, indices, no_statuses);
    }
    return calls;
}

static long drain(enum mode mode, int neighbours)
{
    static int tags[MOST_NEIGHBOURS];
    long calls = 2L * neighbours;
    for (int i = 0; i < neighbours; i++) {
        tags[i] = i;
        MPI_Irecv(in[i], MESSAGE_BYTES, MPI_CHAR, 0, i, MPI_COMM_WORLD, &requests[i]);
    }
    for (int left = neighbours; left > 0; left--) {
        int pick = random_below(left);
        MPI_Send(out, MESSAGE_BYTES, MPI_CHAR, 0, tags[pick], MPI_COMM_WORLD);
        tags[pick] = tags[left - 1];
        calls += complete_receive(mode, neighbours);
    }
    return calls;
}

static double bits_per_step(enum mode mode, long neighbours)
{
    if (mode >= WAITANY)
        return lgamma((double)neighbours + 1) / log(2);
    return mode == VARIED ? FACES * log2(MESSAGE_BYTES) : 0;
}

int main(int argc, char **argv)
{
    static const char *const NAMES[] = {"regular",       "varied",         "drain",
                                        "drain-testany", "drain-waitsome", "drain-testsome"};
    static const char *const FUNCTIONS[] = {"MPI_Waitall", "MPI_Waitall",  "MPI_Waitany",
                                            "MPI_Testany", "MPI_Waitsome", "MPI_Testsome"};
    enum mode mode = 0;
    while (mode < MODES && (argc < 2 || strcmp(argv[1], NAMES[mode]) != 0))
        mode++;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : mode >= WAITANY ? 10000 : 100000;
    long neighbours = argc > 3 ? strtol(argv[3], NULL, 10) : 26;
    if (mode == MODES || steps < 1 || neighbours < 1 || neighbours > MOST_NEIGHBOURS) {
        (void)fprintf(stderr, "usage: halo regular|varied|drain[-testany|-waitsome|-testsome] [STEPS [NEIGHBOURS]]\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    struct report report = {.function = FUNCTIONS[mode]};
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++)
        report.calls += mode >= WAITANY ? drain(mode, (int)neighbours) : exchange(mode);
    report.seconds = MPI_Wtime() - start;
    report.function_calls = mode >= WAITANY ? report.calls - 2 * neighbours * steps : steps;
    report.entropy_bytes = (double)steps * bits_per_step(mode, neighbours) / 8;
    print_report(report);
    return MPI_Finalize();
}
