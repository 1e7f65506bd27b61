/* One-sided communication. */
#include "calls.h"

static void transfer_passively(MPI_Win win)
{
    MPI_Request request;
    CALL(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, partner, 0, win);
    SIZED(MPI_Rput, &rank, 1, MPI_INT, partner, 9, 1, MPI_INT, win, &request);
    complete(&request);
    CALL(MPI_Win_flush, partner, win);
    SIZED(MPI_Rget, received, 1, MPI_INT, partner, 9, 1, MPI_INT, win, &request);
    complete(&request);
    CHECK(received[0] == rank);
    SIZED(MPI_Raccumulate, sent, 2, MPI_INT, partner, 0, 2, MPI_INT, MPI_SUM, win, &request);
    complete(&request);
    SIZED(MPI_Rget_accumulate, NULL, 0, MPI_INT, received, 2, MPI_INT, partner, 0, 2, MPI_INT, MPI_NO_OP, win,
          &request);
    complete(&request);
    CALL(MPI_Win_flush_local, partner, win);
    CALL(MPI_Win_unlock, partner, win);
    CALL(MPI_Win_lock_all, 0, win);
    CALL(MPI_Fetch_and_op, &rank, received, MPI_INT, 0, 12, MPI_SUM, win);
    CALL(MPI_Compare_and_swap, &rank, &partner, received + 1, MPI_INT, 0, 13, win);
    CALL(MPI_Win_flush_local_all, win);
    CALL(MPI_Win_flush_all, win);
    CALL(MPI_Win_sync, win);
    CALL(MPI_Win_unlock_all, win);
    CALL(MPI_Barrier, MPI_COMM_WORLD);
}

static void transfer_actively(MPI_Win win)
{
    MPI_Group all, other;
    CALL(MPI_Win_fence, MPI_MODE_NOPRECEDE, win);
    SIZED(MPI_Put, sent, 2, MPI_INT, partner, 0, 2, MPI_INT, win);
    SIZED(MPI_Get, received, 2, MPI_INT, partner, 2, 2, MPI_INT, win);
    SIZED(MPI_Accumulate, sent, 2, MPI_INT, partner, 4, 2, MPI_INT, MPI_MAX, win);
    SIZED(MPI_Get_accumulate, sent, 2, MPI_INT, received + 2, 2, MPI_INT, partner, 6, 2, MPI_INT, MPI_SUM, win);
    CALL(MPI_Win_fence, MPI_MODE_NOSUCCEED, win);
    CALL(MPI_Win_get_group, win, &all);
    CALL(MPI_Group_incl, all, 1, &partner, &other);
    for (int polls = 0; polls < 2; polls++) {
        CALL(MPI_Win_post, other, 0, win);
        CALL(MPI_Win_start, other, 0, win);
        CALL(MPI_Win_complete, win);
        for (int ended = !polls; !ended;)
            CALL(MPI_Win_test, win, &ended);
        if (!polls)
            CALL(MPI_Win_wait, win);
    }
    CALL(MPI_Group_free, &other);
    CALL(MPI_Group_free, &all);
}

static void call_dynamic_window(void)
{
    MPI_Win win;
    MPI_Aint own, theirs;
    CALL(MPI_Win_create_dynamic, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CALL(MPI_Win_attach, win, received, sizeof received);
    CALL(MPI_Get_address, received, &own);
    CALL(MPI_Sendrecv, &own, 1, MPI_AINT, partner, 0, &theirs, 1, MPI_AINT, partner, 0, MPI_COMM_WORLD,
         MPI_STATUS_IGNORE);
    CALL(MPI_Win_fence, 0, win);
    SIZED(MPI_Put, &rank, 1, MPI_INT, partner, theirs, 1, MPI_INT, win);
    CALL(MPI_Win_fence, 0, win);
    CHECK(received[0] == partner);
    CALL(MPI_Win_detach, win, received);
    CALL(MPI_Win_free, &win);
}

void call_windows(void)
{
    MPI_Win win;
    MPI_Info info;
    MPI_Aint size;
    item_place unit;
    char name[MPI_MAX_OBJECT_NAME];
    int *memory, length;
    CALL(MPI_Alloc_mem, sizeof sent, MPI_INFO_NULL, &memory);
    SIZED(MPI_Win_create, memory, sizeof sent, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CALL(MPI_Win_set_name, win, "plain");
    CALL(MPI_Win_get_name, win, name, &length);
    CALL(MPI_Win_get_info, win, &info);
    CALL(MPI_Win_set_info, win, info);
    CALL(MPI_Info_free, &info);
    transfer_actively(win);
    CALL(MPI_Win_free, &win);
    CALL(MPI_Free_mem, memory);
    SIZED(MPI_Win_allocate, sizeof sent, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    transfer_passively(win);
    CALL(MPI_Win_free, &win);
    SIZED(MPI_Win_allocate_shared, 64, 8, MPI_INFO_NULL, MPI_COMM_SELF, &memory, &win);
    SIZED(MPI_Win_shared_query, win, 0, &size, &unit, &memory);
    CHECK(size == 64 && unit == 8);
    CALL(MPI_Win_free, &win);
    call_dynamic_window();
}
