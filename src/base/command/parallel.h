/* Lets the processes that a launcher started run one command together. `rondo` is not linked with MPI, so for that
 * it executes rondo-mpi: the same program, linked with parallel_with_mpi.c instead of parallel_without_mpi.c. */
#pragma once

#include "base/blob.h"
#include "base/launcher.h"
#include "rondo/trace.h"

struct parallel {
    int rank, size;
    bool has_failed; /* parallel_agree() has told every process of a failure */
    /* These are NULL in the program without MPI. A message that cannot be received aborts all processes. */
    void (*send)(int to, const void *data, size_t size);
    struct blob (*receive)(int from);
    void (*leave)(void);
};

enum parallel_role {
    PARALLEL_WORKS,     /* with the others in `parallel`, or alone */
    PARALLEL_NEEDS_MPI, /* rondo-mpi must run the command */
    PARALLEL_IS_IDLE,   /* the first task does all of the work */
};

/* Decides how this process takes part in a command, and starts MPI if the tasks of a launch run it together. They do so
 * only if they give the same digest. */
enum parallel_role parallel_join(struct parallel *parallel, uint64_t digest);
/* For tasks that run the same command, but cannot form one MPI job. */
enum parallel_role parallel_leave_to_first(const struct launch_info *launch);
void parallel_receive_into(const struct parallel *parallel, int from, void *data, size_t size);
/* Every process calls this, and learns whether `done` was true in all of them. If it was not, rank 0 gets the error of
 * the first process that failed. The other processes get an empty message. */
bool parallel_agree(struct parallel *parallel, bool done, rondo_error *error);
