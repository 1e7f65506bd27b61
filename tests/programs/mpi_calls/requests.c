/* The rarer kinds of request: nonblocking send-receive, partitioned communication and generalized requests. */
#include "calls.h"

static int query(void *state, MPI_Status *status)
{
    (void)state;
    return PMPI_Status_set_cancelled(status, 0) | PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

#ifdef HAS_MPI_4
static void call_partitions(void)
{
    MPI_Request request;
    int arrived = 0;
    if (rank < partner) {
        CALL(MPI_Psend_init, sent, 4, 2, MPI_INT, partner, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
        CALL(MPI_Start, &request);
        CALL(MPI_Pready, 0, request);
        CALL(MPI_Pready_range, 1, 2, request);
        CALL(MPI_Pready_list, 1, (int[]){3}, request);
    } else {
        CALL(MPI_Precv_init, received, 4, 2, MPI_INT, partner, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
        CALL(MPI_Start, &request);
        while (!arrived)
            CALL(MPI_Parrived, request, 3, &arrived);
    }
    complete(&request);
    CALL(MPI_Request_free, &request);
}
#endif

void call_requests(void)
{
    MPI_Request request;
    MPI_Status status = {0};
#ifdef HAS_MPI_4
    SIZED(MPI_Isendrecv, sent, 3, MPI_INT, partner, 1, received, 3, MPI_INT, partner, 1, MPI_COMM_WORLD, &request);
    complete(&request);
    SIZED(MPI_Isendrecv_replace, received, 3, MPI_INT, partner, 2, partner, 2, MPI_COMM_WORLD, &request);
    complete(&request);
#endif
    CALL(MPI_Ibarrier, MPI_COMM_WORLD, &request);
    complete(&request);
#ifdef HAS_MPI_4
    CALL(MPI_Barrier_init, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    run_persistent(&request);
#endif
    CALL(MPI_Grequest_start, query, release, cancel, NULL, &request);
    CALL(MPI_Grequest_complete, request);
    complete(&request);
    CALL(MPI_Status_set_cancelled, &status, 0);
    CALL(MPI_Status_set_elements, &status, MPI_INT, 2);
    CALL(MPI_Status_set_elements_x, &status, MPI_INT, 2);
#ifdef HAS_MPI_4
    call_partitions();
#endif
}
