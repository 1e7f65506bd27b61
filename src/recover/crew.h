/* The processes that recover a job together. `rondo` has no MPI, so under a launcher it hands over to a copy of itself
 * that is linked with crew_mpi.c in place of crew_alone.c. */
#ifndef RONDO_RECOVER_CREW_H
#define RONDO_RECOVER_CREW_H

#include "compress/bundle.h"

struct crew {
    int rank, size;
    /* These are NULL for a crew of one. A message that cannot be received ends all members. */
    void (*send)(int to, const void *data, size_t size);
    struct bundle (*receive)(int from);
    void (*leave)(void);
};

/* False if there are others to work with, and this program has no MPI to reach them. */
bool crew_join(struct crew *crew);

#endif
