/* Rank 0 asks about wildcard receives with MPI_Request_get_status_any, _some and _all, while the other ranks send. For
 * each call that finds something it prints, as JSON, the function and the source, tag and bytes of each status. It ends
 * with the number of calls that found nothing. With the argument "threads", it asks for MPI_THREAD_MULTIPLE. */
#include "check.h"

#include <mpi.h>

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
enum { ROUNDS = 30, RECEIVES = 6, ROOM = 100, SENDERS = 2 };

static long found_nothing;

/* Returns how many requests were complete, and their indices. */
static int ask(int way, const MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int count = 0, flag = 0;
    if (way == 0) {
        MPI_Request_get_status_any(RECEIVES, requests, indices, &count, statuses);
    } else if (way == 1) {
        MPI_Request_get_status_some(RECEIVES, requests, &count, indices, statuses);
    } else {
        MPI_Request_get_status_all(RECEIVES, requests, &flag, statuses);
        for (; flag && count < RECEIVES; count++)
            indices[count] = count;
    }
    found_nothing += count == 0;
    return count;
}

static void print_status(const MPI_Status *status, const char *before)
{
    int source, tag, bytes;
    MPI_Status_get_source(status, &source);
    MPI_Status_get_tag(status, &tag);
    MPI_Get_count(status, MPI_BYTE, &bytes);
    printf("%s[%d,%d,%d]", before, source, tag, bytes);
}

static void receive_round(int way, int ignores_statuses)
{
    static const char *const NAMES[] = {"any", "some", "all"};
    static char buffers[RECEIVES][ROOM];
    MPI_Request requests[RECEIVES];
    MPI_Status statuses[RECEIVES];
    int indices[RECEIVES];
    for (int i = 0; i < RECEIVES; i++)
        MPI_Irecv(buffers[i], ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < 3; i++)
        CHECK(ask(way, requests, indices, statuses) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int left = RECEIVES; left > 0;) {
        int count = ask(way, requests, indices, ignores_statuses ? MPI_STATUSES_IGNORE : statuses);
        for (int i = 0; i < count; i++, left--) {
            MPI_Wait(&requests[indices[i]], ignores_statuses ? &statuses[i] : MPI_STATUS_IGNORE);
            if (i == 0)
                printf("[\"MPI_Request_get_status_%s\"", NAMES[way]);
            print_status(&statuses[i], ",");
        }
        if (count > 0)
            puts("]");
    }
}

/* Some MPIs give a wait no status once a peek has reported a persistent request. */
static void receive_persistently(void)
{
    static char buffer[ROOM];
    MPI_Request request;
    MPI_Status status;
    int index, flag;
    MPI_Recv_init(buffer, ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &request);
    for (int round = 1; round <= 3; round++) {
        MPI_Start(&request);
        MPI_Send("abc", round, MPI_BYTE, 0, round, MPI_COMM_SELF);
        for (flag = 0; !flag; found_nothing += !flag)
            MPI_Request_get_status_any(1, &request, &index, &flag, &status);
        print_status(&status, "[\"MPI_Request_get_status_any\",");
        puts("]");
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

int main(int argc, char **argv)
{
    static char payload[ROOM];
    int rank, size;
    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size == 1 + SENDERS);
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0) {
            receive_round(round % 3, round % 2);
            continue;
        }
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; i < RECEIVES / SENDERS; i++)
            MPI_Send(payload, 1 + round + 10 * i + rank, MPI_BYTE, 0, round + i, MPI_COMM_WORLD);
    }
    if (rank == 0) {
        receive_persistently();
        printf("%ld\n", found_nothing);
    }
    return MPI_Finalize();
}
#endif
