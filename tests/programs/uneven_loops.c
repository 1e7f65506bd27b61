/* Loops whose trip counts are random. Usage: uneven_loops pair|tags|halves
 *
 *     pair     ranks 0 and 1 exchange messages, and other ranks only pass the barriers
 *     tags     the same with a tag that counts up
 *     halves   one loop posts the receives, and another sends */
#include <mpi.h>
#include <stdint.h>
#include <string.h>

enum { STEPS = 600, MOST_TRIPS = 40 };

static int data[MOST_TRIPS + 1];

static void exchange_in_halves(int trips, int peer)
{
    MPI_Request requests[MOST_TRIPS];
    MPI_Status statuses[MOST_TRIPS];
    for (int i = 0; i < trips; i++)
        MPI_Irecv(&data[1 + i], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < trips; i++)
        MPI_Send(data, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Waitall(trips, requests, statuses);
}

int main(int argc, char **argv)
{
    int rank, tag = 0, has_tags = argc > 1 && strcmp(argv[1], "tags") == 0;
    int in_halves = argc > 1 && strcmp(argv[1], "halves") == 0;
    uint64_t state = 7;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        int trips = 8 + (int)(state >> 59);
        if (in_halves)
            exchange_in_halves(trips, rank ^ 1);
        for (; !in_halves && rank < 2 && trips > 0; trips--, tag += has_tags)
            MPI_Sendrecv_replace(data, 1, MPI_INT, rank ^ 1, tag, rank ^ 1, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
