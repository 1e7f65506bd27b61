/* Messages whose outcome depends on timing, arranged so that a replay that lets any of them come out differently
 * hangs or gets a different result. Each sender's messages have a size of their own. Usage: message_races, on 3 or more
 * ranks
 */
#include "check.h"

#include <mpi.h>
#include <unistd.h>

enum { ROUNDS = 40, MOST_RANKS = 16, ROOM = 1 << 15, LAST_WORD = 99, QUICK_MESSAGES = 20000 };

static int rank, size;
static char sent[ROOM], received[MOST_RANKS][ROOM];

static void dawdle(int round)
{
    usleep((unsigned)(round * 7 + rank * 13) % 5 * 100);
}

/* Rank 0 answers whoever it heard from, and the sender waits for that. */
static void answer(const MPI_Status *status)
{
    MPI_Ssend(sent, 1, MPI_BYTE, status->MPI_SOURCE, status->MPI_TAG, MPI_COMM_WORLD);
}

static void ask(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        dawdle(round);
        MPI_Ssend(sent, ROOM / size * rank, MPI_BYTE, 0, rank, MPI_COMM_WORLD);
        MPI_Recv(received, 1, MPI_BYTE, 0, rank, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void serve_by_testing(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(received, ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, &status);
    answer(&status);
}

static void serve_by_probing(void)
{
    MPI_Status status;
    int count;
    for (int found = 0; !found;)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    MPI_Recv(received, count, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    answer(&status);
}

static void serve_persistently(int messages)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Recv_init(received, ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    while (messages-- > 0) {
        MPI_Start(&request);
        MPI_Wait(&request, &status);
        answer(&status);
    }
    MPI_Request_free(&request);
}

/* The receives that are left over are cancelled, and must not take the next phase's messages. */
static void serve_whichever(int messages)
{
    MPI_Request requests[MOST_RANKS];
    MPI_Status statuses[MOST_RANKS];
    int indices[MOST_RANKS], count = 1;
    for (int i = 1; i < size; i++)
        MPI_Irecv(received[i], ROOM, MPI_BYTE, i, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i - 1]);
    for (int turn = 0; messages > 0; messages -= count, turn++) {
        count = 1;
        if (turn % 3 == 0)
            MPI_Waitany(size - 1, requests, indices, statuses);
        else if (turn % 3 == 1)
            MPI_Waitsome(size - 1, requests, &count, indices, statuses);
        else
            MPI_Testsome(size - 1, requests, &count, indices, statuses);
        for (int i = 0; i < count; i++) {
            answer(&statuses[i]);
            MPI_Irecv(received[indices[i] + 1], ROOM, MPI_BYTE, indices[i] + 1, MPI_ANY_TAG, MPI_COMM_WORLD,
                      &requests[indices[i]]);
        }
    }
    for (int i = 0; i < size - 1; i++)
        MPI_Cancel(&requests[i]);
    MPI_Waitall(size - 1, requests, statuses);
}

static void serve(int phase)
{
    int messages = ROUNDS * (size - 1);
    for (int i = 0; phase < 2 && i < messages; i++)
        (phase == 0 ? serve_by_testing : serve_by_probing)();
    if (phase == 2)
        serve_whichever(messages);
    if (phase == 3)
        serve_persistently(messages);
}

/* A receive that is too short still takes its message, and one for MPI_BOTTOM has addresses in its type. */
static void take_oddly(void)
{
    MPI_Aint address;
    MPI_Datatype absolute;
    int on_the_stack[4] = {0}, length = 4;
    MPI_Get_address(on_the_stack, &address);
    MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; rank == 1 && i < 2; i++)
        MPI_Ssend(MPI_BOTTOM, 1, absolute, 0, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        CHECK(MPI_Recv(received, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
        MPI_Recv(MPI_BOTTOM, 1, absolute, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Type_free(&absolute);
}

/* One wildcard stays open while very many others come and go. The last rank's word must be the one that it gets. */
static void outlast_others(void)
{
    MPI_Request first, request;
    if (rank == 0) {
        MPI_Irecv(received[1], 1, MPI_BYTE, MPI_ANY_SOURCE, LAST_WORD, MPI_COMM_WORLD, &first);
        for (int i = 0; i < QUICK_MESSAGES; i++) {
            MPI_Irecv(received, 1, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &request);
            MPI_Send(sent, 1, MPI_BYTE, 0, 0, MPI_COMM_SELF);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Wait(&first, MPI_STATUS_IGNORE);
        MPI_Recv(received, ROOM, MPI_BYTE, MPI_ANY_SOURCE, LAST_WORD, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1 || rank == size - 1) {
        usleep(rank == 1 ? 300000 : 0);
        MPI_Ssend(sent, 1, MPI_BYTE, 0, LAST_WORD, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size >= 3 && size <= MOST_RANKS);
    for (int phase = 0; phase < 4; phase++) {
        if (rank == 0)
            serve(phase);
        else
            ask(ROUNDS);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    take_oddly();
    outlast_others();
    MPI_Finalize();
    return 0;
}
