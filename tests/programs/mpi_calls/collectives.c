/* Collectives. In the vector forms, rank i has i + 1 items. */
#include "calls.h"

static void keep_second(void *first, void *second, item_count *count, MPI_Datatype *type)
{
    (void)first, (void)second, (void)count, (void)type;
}

static void call_reductions(const item_count *counts)
{
    MPI_Op op;
    SIZED(MPI_Op_create, keep_second, 0, &op);
    COLLECTIVE(MPI_Reduce, MPI_Ireduce, sent, received, 5, MPI_INT, op, 2, MPI_COMM_WORLD);
    CALL(MPI_Op_free, &op);
    COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, &rank, received, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(received[0] == 6);
    COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter, sent, received, counts, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, sent, received, 2, MPI_INT, MPI_MIN,
               MPI_COMM_WORLD);
    COLLECTIVE(MPI_Scan, MPI_Iscan, sent, received, 2, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    COLLECTIVE(MPI_Exscan, MPI_Iexscan, sent, received, 2, MPI_INT, MPI_PROD, MPI_COMM_WORLD);
    SIZED(MPI_Reduce_local, sent, received, 2, MPI_INT, MPI_SUM);
}

void call_collectives(void)
{
    const item_count counts[] = {1, 2, 3, 4}, mine = rank + 1, each[] = {mine, mine, mine, mine};
    const item_place places[] = {0, 16, 32, 48};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    MPI_Comm world = MPI_COMM_WORLD;
    COLLECTIVE(MPI_Bcast, MPI_Ibcast, sent, 7, MPI_INT, 3, world);
    COLLECTIVE(MPI_Gather, MPI_Igather, sent, 2, MPI_INT, received, 2, MPI_INT, 1, world);
    COLLECTIVE(MPI_Gatherv, MPI_Igatherv, sent, mine, MPI_INT, received, counts, places, MPI_INT, 1, world);
    COLLECTIVE(MPI_Scatter, MPI_Iscatter, sent, 2, MPI_INT, received, 2, MPI_INT, 2, world);
    COLLECTIVE(MPI_Scatterv, MPI_Iscatterv, sent, counts, places, MPI_INT, received, mine, MPI_INT, 2, world);
    COLLECTIVE(MPI_Allgather, MPI_Iallgather, sent, 2, MPI_INT, received, 2, MPI_INT, world);
    COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, sent, mine, MPI_INT, received, counts, places, MPI_INT, world);
    COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, sent, 2, MPI_INT, received, 2, MPI_INT, world);
    COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, sent, each, places, MPI_INT, received, counts, places, MPI_INT, world);
    COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, sent, each, places, types, received, counts, places, types, world);
    call_reductions(counts);
}
