/* Steers each receive and probe to the message that it got in the job, and makes up the statuses that calls ask about.
 */
#pragma once

#include "replay/mpi/requests.h"

/* A tag that nobody sends. */
int unused_tag(void);
/* Replaces wildcards by what a recorded status says that they matched. */
void replay_match(const int64_t *status, int *source, int *tag);
/* The same for a receive that completes later. One that was cancelled gets the unused tag. */
void replay_foresee_match(struct replay *replay, int64_t slot, int *source, int *tag);
/* Notes how a persistent receive was made, since each start may need it made anew for another match. */
void replay_keep_receive(struct replay *replay, int64_t slot, struct receive receive);
/* Returns the handle of a persistent request that is about to be started. */
MPI_Request replay_aim_receive(struct replay *replay, int64_t slot);

/* A probe must find a message exactly if it did. */
void replay_before_probe(struct replay *replay, bool found, int source, int *tag, MPI_Comm comm);
void replay_after_matching_probe(struct replay *replay, bool found, int source, int tag, MPI_Comm comm,
                                 MPI_Message *message);
/* Fills a status so that the call's question about it gets the recorded answer. */
const MPI_Status *replay_status_to_ask(struct replay *replay, MPI_Status *status);
