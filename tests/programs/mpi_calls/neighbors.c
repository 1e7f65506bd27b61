/* Graph topologies, each a ring, and the collectives on them. */
#include "calls.h"

static void call_collectives_on(MPI_Comm ring)
{
    const item_count counts[] = {2, 2};
    const item_place places[] = {0, 8};
    const MPI_Aint bytes[] = {0, 32};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    COLLECTIVE(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, sent, 2, MPI_INT, received, 2, MPI_INT, ring);
    COLLECTIVE(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, sent, 2, MPI_INT, received, counts, places, MPI_INT,
               ring);
    COLLECTIVE(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, sent, 2, MPI_INT, received, 2, MPI_INT, ring);
    COLLECTIVE(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, sent, counts, places, MPI_INT, received, counts, places,
               MPI_INT, ring);
    COLLECTIVE(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, sent, counts, bytes, types, received, counts, bytes,
               types, ring);
}

void call_neighbors(void)
{
    const int index[] = {2, 4, 6, 8}, edges[] = {1, 3, 0, 2, 1, 3, 0, 2}, weights[] = {5, 7};
    const int around[] = {(rank + 1) % RANKS, (rank + RANKS - 1) % RANKS};
    int nodes, count, weighted;
    MPI_Comm ring;
    CALL(MPI_Graph_map, MPI_COMM_WORLD, RANKS, index, edges, &nodes);
    CALL(MPI_Graph_create, MPI_COMM_WORLD, RANKS, index, edges, 0, &ring);
    CALL(MPI_Graphdims_get, ring, &nodes, &count);
    CALL(MPI_Graph_get, ring, nodes, count, received, received + RANKS);
    CALL(MPI_Graph_neighbors_count, ring, rank, &count);
    CALL(MPI_Graph_neighbors, ring, rank, count, received);
    CALL(MPI_Comm_free, &ring);

    CALL(MPI_Dist_graph_create, MPI_COMM_WORLD, 1, &rank, (int[]){2}, around, weights, MPI_INFO_NULL, 0, &ring);
    CALL(MPI_Dist_graph_neighbors_count, ring, &nodes, &count, &weighted);
    CALL(MPI_Dist_graph_neighbors, ring, 2, received, received + 2, 2, received + 4, received + 6);
    CHECK(weighted && received[6] + received[7] == 12);
    CALL(MPI_Comm_free, &ring);

    CALL(MPI_Dist_graph_create_adjacent, MPI_COMM_WORLD, 2, around, weights, 2, around, weights, MPI_INFO_NULL, 0,
         &ring);
    call_collectives_on(ring);
    CALL(MPI_Comm_disconnect, &ring);
}
