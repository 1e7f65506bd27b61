/* Threads of each rank exchange messages side by side, complete each other's requests, and write files. On 2 ranks. */
#include "check.h"

#include <mpi.h>
#include <pthread.h>
#include <stdint.h>

enum { THREADS = 3, ROUNDS = 200 };

static int rank, left_for_main[THREADS];
static MPI_Comm comms[THREADS];
static MPI_Request handed_over[THREADS];

static void *work(void *argument)
{
    int thread = (int)(intptr_t)argument, data[8] = {0}, sum;
    char path[64];
    snprintf(path, sizeof path, "out/%d.%d", rank, thread);
    FILE *out = fopen(path, "w");
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        MPI_Datatype type;
        MPI_Type_contiguous(1 + thread, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Irecv(data, 1, type, MPI_ANY_SOURCE, thread, MPI_COMM_WORLD, &request);
        MPI_Ssend(data + 4, 1, type, 1 - rank, thread, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
        MPI_Allreduce(&thread, &sum, 1, MPI_INT, MPI_SUM, comms[thread]);
        CHECK(sum == 2 * thread && fwrite(data, 1, 1 + (size_t)thread, out) == 1 + (size_t)thread);
    }
    MPI_Irecv(&left_for_main[thread], 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[thread], &handed_over[thread]);
    CHECK(fclose(out) == 0);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        CHECK(pthread_create(&threads[i], NULL, work, (void *)(intptr_t)i) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
        MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, comms[i]);
    }
    MPI_Waitall(THREADS, handed_over, (MPI_Status[THREADS]){0});
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
