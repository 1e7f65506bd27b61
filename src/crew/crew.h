/* The processes that run a command together. `rondo` has no MPI, so under a launcher it hands over to a copy of itself
 * that is linked with join_mpi.c in place of join_alone.c. */
#ifndef RONDO_CREW_CREW_H
#define RONDO_CREW_CREW_H

#include "compress/bundle.h"
#include "rondo/trace.h"

struct crew {
    int rank, size;
    bool has_failed; /* and all members know it */
    /* These are NULL for a crew of one. A message that cannot be received ends all members. */
    void (*send)(int to, const void *data, size_t size);
    struct bundle (*receive)(int from);
    void (*leave)(void);
};

/* False if there are others to work with, and this program has no MPI to reach them. */
bool crew_join(struct crew *crew);
void crew_receive_into(const struct crew *crew, int from, void *data, size_t size);
/* Whether all members have done their part. If not, the first member gets the first error, and the others none. */
bool crew_agree(struct crew *crew, bool done, rondo_error *error);

#endif
