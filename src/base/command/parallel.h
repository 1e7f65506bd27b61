/* The processes that run a command together. `rondo` has no MPI, so under a launcher it hands over to a copy of itself
 * that is linked with parallel_with_mpi.c in place of parallel_without_mpi.c. */
#pragma once

#include "base/blob.h"
#include "rondo/trace.h"

struct parallel {
    int rank, size;
    bool has_failed; /* and all members know it */
    /* These are NULL for a crew of one. A message that cannot be received ends all members. */
    void (*send)(int to, const void *data, size_t size);
    struct blob (*receive)(int from);
    void (*leave)(void);
};

/* False if there are others to work with, and this program has no MPI to reach them. */
bool parallel_join(struct parallel *parallel);
void parallel_receive_into(const struct parallel *parallel, int from, void *data, size_t size);
/* Whether all members have done their part. If not, the first member gets the first error, and the others none. */
bool parallel_agree(struct parallel *parallel, bool done, rondo_error *error);
