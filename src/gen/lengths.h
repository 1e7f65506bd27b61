/* The length rules that wrappers.def is written in. The stubs use them after a call has succeeded, and replay before
 * it reissues one that did, so the handles are valid. A length of -1 means that this rank ignores the argument. */
#ifndef RONDO_GEN_LENGTHS_H
#define RONDO_GEN_LENGTHS_H

#include <mpi.h>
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

/* The number of ranks that a message can go to. */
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

/* The items of all ranks together, at the root; elsewhere the count may be anything. */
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

/* A count that only ranks with their own part of a rooted collective use. The others pass a negative root. */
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

#endif
