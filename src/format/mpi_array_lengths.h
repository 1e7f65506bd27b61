/* The functions with which wrappers.def gives the lengths of MPI's array arguments. The wrappers call them after a call
 * has succeeded, and replay before it repeats such a call, so the handles are valid. A length of -1 means that this
 * rank ignores the argument. */
#pragma once

#include "format/mpi_optional_names.h"

#include <stdbool.h>
#include <stdint.h>

static inline int rank_of(MPI_Comm comm)
{
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size = 0;
    PMPI_Comm_size(comm, &size);
    return size;
}

static inline bool is_inter(MPI_Comm comm)
{
    int inter = 0;
    PMPI_Comm_test_inter(comm, &inter);
    return inter;
}

/* Returns the number of ranks that a message can go to. */
static inline int64_t peers_of(MPI_Comm comm)
{
    int size = 0;
    if (!is_inter(comm))
        return size_of(comm);
    PMPI_Comm_remote_size(comm, &size);
    return size;
}

static inline bool is_root(int root, MPI_Comm comm)
{
    return is_inter(comm) ? root == MPI_ROOT : root == rank_of(comm);
}

static inline int64_t peers_at_root(int root, MPI_Comm comm)
{
    return is_root(root, comm) ? peers_of(comm) : -1;
}

/* Returns the items of all ranks together at the root, and 0 on other ranks, where `count` may be anything. */
static inline int64_t at_root(int root, MPI_Comm comm, int64_t count)
{
    return is_root(root, comm) ? peers_of(comm) * count : 0;
}

static inline bool in_place(const void *buffer)
{
    return buffer == MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's own constant */
}

static inline int64_t peers_unless_in_place(const void *buffer, MPI_Comm comm)
{
    return in_place(buffer) ? -1 : peers_of(comm);
}

/* For a count that only the ranks with data in a rooted collective use. The other ranks pass a negative root. */
static inline int64_t unless_idle(int root, int64_t count)
{
    return root < 0 ? 0 : count;
}

static inline int dimensions_of(MPI_Comm comm)
{
    int dimensions = 0;
    PMPI_Cartdim_get(comm, &dimensions);
    return dimensions;
}

struct graph_size {
    int nodes, edges;
};

static inline struct graph_size graph_of(MPI_Comm comm)
{
    struct graph_size size = {0, 0};
    PMPI_Graphdims_get(comm, &size.nodes, &size.edges);
    return size;
}

static inline int neighbors_of(MPI_Comm comm, int rank)
{
    int count = 0;
    PMPI_Graph_neighbors_count(comm, rank, &count);
    return count;
}

/* Returns the number of edges of a graph whose `index` has the running totals of its nodes' degrees. */
static inline int edges_in(const int *index, int nodes)
{
    return nodes > 0 ? index[nodes - 1] : 0;
}

struct neighborhood {
    int sources, destinations, weighted;
};

/* Returns this rank's neighborhood, in a topology of any kind. */
static inline struct neighborhood neighborhood_of(MPI_Comm comm)
{
    struct neighborhood around = {0, 0, 0};
    int topology = MPI_UNDEFINED;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART)
        around.sources = around.destinations = 2 * dimensions_of(comm);
    else if (topology == MPI_GRAPH)
        around.sources = around.destinations = neighbors_of(comm, rank_of(comm));
    else if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(comm, &around.sources, &around.destinations, &around.weighted);
    return around;
}

static inline int64_t sources_of(MPI_Comm comm)
{
    return neighborhood_of(comm).sources;
}

static inline int64_t destinations_of(MPI_Comm comm)
{
    return neighborhood_of(comm).destinations;
}

static inline int64_t if_weighted(MPI_Comm comm, int64_t count)
{
    return neighborhood_of(comm).weighted ? count : -1;
}

static inline int64_t if_root(int root, MPI_Comm comm, int64_t count)
{
    return is_root(root, comm) ? count : -1;
}

/* The origin of an accumulation is ignored if it only fetches. */
static inline int64_t unless_no_op(MPI_Op op, int64_t count)
{
    return op == MPI_NO_OP ? 0 : count;
}

/* The lengths of the arrays that describe a datatype. */
struct envelope {
    MPI_Count integers, addresses, large_counts, datatypes;
};

static inline struct envelope envelope_of(MPI_Datatype datatype)
{
    int combiner;
#if MPI_VERSION >= 4
    struct envelope all = {0, 0, 0, 0};
    /* The preloaded tracer may meet an MPI that is older than the one that it was built for. */
    if (PMPI_Type_get_envelope_c(datatype, &all.integers, &all.addresses, &all.large_counts, &all.datatypes,
                                 &combiner) == MPI_SUCCESS)
        return all;
#endif
    int integers = 0, addresses = 0, datatypes = 0;
    PMPI_Type_get_envelope(datatype, &integers, &addresses, &datatypes, &combiner);
    return (struct envelope){integers, addresses, 0, datatypes};
}

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

#define SUM_OF(counts, length)                 \
    __extension__({                            \
        int64_t sum_ = 0;                      \
        for (int64_t i_ = (length); i_-- > 0;) \
            sum_ += (counts)[i_];              \
        sum_;                                  \
    })
