/* Sends, receives, probes, and every way to complete a request. */
#include "calls.h"

#define MESSAGE(buffer, tag) buffer, 3, MPI_INT, partner, tag, MPI_COMM_WORLD

static MPI_Request requests[2];
static MPI_Status statuses[2];

/* After this the partner has a receive waiting, as ready sends need. */
static void post_receive(void)
{
    SIZED(MPI_Irecv, MESSAGE(received, 1), &requests[0]);
    CALL(MPI_Barrier, MPI_COMM_WORLD);
}

static void wait_for_both(void)
{
    CALL(MPI_Waitall, 2, requests, statuses);
}

static void call_send_modes(void)
{
    for (int mode = 0; mode < 4; mode++) {
        post_receive();
        if (mode == 0)
            SIZED(MPI_Send, MESSAGE(sent, 1));
        else if (mode == 1)
            SIZED(MPI_Ssend, MESSAGE(sent, 1));
        else if (mode == 2)
            SIZED(MPI_Bsend, MESSAGE(sent, 1));
        else
            SIZED(MPI_Rsend, MESSAGE(sent, 1));
        CALL(MPI_Wait, &requests[0], MPI_STATUS_IGNORE);
    }
    post_receive();
    SIZED(MPI_Issend, MESSAGE(sent, 1), &requests[1]);
    wait_for_both();
    post_receive();
    SIZED(MPI_Ibsend, MESSAGE(sent, 1), &requests[1]);
    wait_for_both();
    post_receive();
    SIZED(MPI_Irsend, MESSAGE(sent, 1), &requests[1]);
    wait_for_both();
}

static void call_persistent(void)
{
    SIZED(MPI_Recv_init, MESSAGE(received, 2), &requests[0]);
    for (int mode = 0; mode < 4; mode++) {
        if (mode == 0)
            SIZED(MPI_Send_init, MESSAGE(sent, 2), &requests[1]);
        else if (mode == 1)
            SIZED(MPI_Ssend_init, MESSAGE(sent, 2), &requests[1]);
        else if (mode == 2)
            SIZED(MPI_Bsend_init, MESSAGE(sent, 2), &requests[1]);
        else
            SIZED(MPI_Rsend_init, MESSAGE(sent, 2), &requests[1]);
        for (int round = 0; round < 2; round++) {
            CALL(MPI_Start, &requests[0]);
            CALL(MPI_Barrier, MPI_COMM_WORLD);
            CALL(MPI_Startall, 1, &requests[1]);
            wait_for_both();
        }
        CALL(MPI_Request_free, &requests[1]);
    }
    CALL(MPI_Request_free, &requests[0]);
}

static void call_exchanges(void)
{
    SIZED(MPI_Sendrecv, sent, 3, MPI_INT, partner, 3, MESSAGE(received, 3), statuses);
    SIZED(MPI_Sendrecv_replace, received, 3, MPI_INT, partner, 3, partner, 3, MPI_COMM_WORLD, statuses);
#ifdef HAS_MPI_4
    SIZED(MPI_Isendrecv, sent, 3, MPI_INT, partner, 3, MESSAGE(received, 3), &requests[0]);
    CALL(MPI_Wait, &requests[0], statuses);
    SIZED(MPI_Isendrecv_replace, received, 3, MPI_INT, partner, 3, partner, 3, MPI_COMM_WORLD, &requests[0]);
    CALL(MPI_Wait, &requests[0], statuses);
#endif
}

static void call_probes(void)
{
    item_count count;
    MPI_Count elements;
    MPI_Message message;
    MPI_Request sends[3];
    for (int i = 0; i < 3; i++)
        SIZED(MPI_Isend, MESSAGE(sent, 4 + i), &sends[i]);
    for (int arrived = 0; !arrived;)
        CALL(MPI_Iprobe, MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &arrived, statuses);
    CALL(MPI_Probe, partner, MPI_ANY_TAG, MPI_COMM_WORLD, statuses);
    SIZED(MPI_Recv, received, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, statuses);
    SIZED(MPI_Get_count, statuses, MPI_INT, &count);
    CHECK(count == 3 && statuses[0].MPI_SOURCE == partner && statuses[0].MPI_TAG == 4);
    SIZED(MPI_Get_elements, statuses, MPI_INT, &count);
    CALL(MPI_Get_elements_x, statuses, MPI_INT, &elements);

    CALL(MPI_Mprobe, partner, 5, MPI_COMM_WORLD, &message, statuses);
    SIZED(MPI_Mrecv, received, 3, MPI_INT, &message, statuses);
    for (int arrived = 0; !arrived;)
        CALL(MPI_Improbe, partner, 6, MPI_COMM_WORLD, &arrived, &message, statuses);
    SIZED(MPI_Imrecv, received, 3, MPI_INT, &message, &requests[0]);
    CALL(MPI_Wait, &requests[0], statuses);
    for (int i = 0; i < 3; i++)
        CALL(MPI_Wait, &sends[i], statuses);
}

static void complete_some(int way)
{
    int flag, index, count, indexes[2];
    switch (way) {
    case 0:
        CALL(MPI_Waitany, 2, requests, &index, statuses);
        break;
    case 1:
        CALL(MPI_Waitsome, 2, requests, &count, indexes, statuses);
        break;
    case 2:
        CALL(MPI_Testany, 2, requests, &index, &flag, statuses);
        break;
    case 3:
        CALL(MPI_Testsome, 2, requests, &count, indexes, statuses);
        break;
    case 4:
        CALL(MPI_Testall, 2, requests, &flag, statuses);
        break;
    default:
        CALL(MPI_Request_get_status, requests[0], &flag, statuses);
        CALL(MPI_Test, &requests[0], &flag, statuses);
        CALL(MPI_Test, &requests[1], &flag, MPI_STATUS_IGNORE);
    }
}

static void call_completions(void)
{
    for (int way = 0; way < 6; way++) {
        SIZED(MPI_Irecv, received, ROOM, MPI_INT, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &requests[0]);
        SIZED(MPI_Isend, MESSAGE(sent, 7), &requests[1]);
        while (requests[0] != MPI_REQUEST_NULL || requests[1] != MPI_REQUEST_NULL)
            complete_some(way);
    }
    int cancelled;
    SIZED(MPI_Irecv, MESSAGE(received, 99), &requests[0]);
    CALL(MPI_Cancel, &requests[0]);
    CALL(MPI_Wait, &requests[0], statuses);
    CALL(MPI_Test_cancelled, statuses, &cancelled);
    CHECK(cancelled);
}

void call_point_to_point(void)
{
    static char buffer[1 << 16];
    void *detached;
    item_count size;
    SIZED(MPI_Buffer_attach, buffer, sizeof buffer);
    call_send_modes();
    call_persistent();
    SIZED(MPI_Buffer_detach, &detached, &size);
    call_exchanges();
    call_probes();
    call_completions();
}
