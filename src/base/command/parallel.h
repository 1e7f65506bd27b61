/* Lets the processes that mpiexec started run one command together. `rondo` is not linked with MPI, so under a launcher
 * it executes rondo-mpi: the same program, linked with parallel_with_mpi.c instead of parallel_without_mpi.c. */
#pragma once

#include "base/blob.h"
#include "rondo/trace.h"

struct parallel {
    int rank, size;
    bool has_failed; /* parallel_agree() has told every process of a failure */
    /* These are NULL in the program without MPI. A message that cannot be received aborts all processes. */
    void (*send)(int to, const void *data, size_t size);
    struct blob (*receive)(int from);
    void (*leave)(void);
};

/* Starts MPI. Returns false if a launcher started this process but the program is not linked with MPI. */
bool parallel_join(struct parallel *parallel);
void parallel_receive_into(const struct parallel *parallel, int from, void *data, size_t size);
/* Every process calls this, and learns whether `done` was true in all of them. If it was not, rank 0 gets the error of
 * the first process that failed. The other processes get an empty message. */
bool parallel_agree(struct parallel *parallel, bool done, rondo_error *error);
