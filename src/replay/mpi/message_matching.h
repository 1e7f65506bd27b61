/* Makes each receive and probe get the message that it got in the job, and builds the statuses that calls examine. */
#pragma once

#include "replay/mpi/requests.h"

/* Returns a tag that nobody sends. */
int unused_tag(void);
/* Replaces a wildcard source and tag by the values in a recorded status. */
void replay_match(const int64_t *status, int *source, int *tag);
/* Does the same for a receive that completes later. A receive that was cancelled gets the unused tag. */
void replay_look_ahead_match(struct replay *replay, int64_t slot, int *source, int *tag);
/* Remembers a persistent receive's arguments, since each start may have to recreate it for another source or tag. */
void replay_keep_receive(struct replay *replay, int64_t slot, struct message_arguments receive);
/* Returns the handle of such a receive, which is about to be started. */
MPI_Request replay_aim_receive(struct replay *replay, int64_t slot);

/* These two make a probe find a message if, and only if, it found one in the job. */
void replay_before_probe(struct replay *replay, bool found, int source, int *tag, MPI_Comm comm);
void replay_after_matching_probe(struct replay *replay, bool found, int source, int tag, MPI_Comm comm,
                                 MPI_Message *message);
/* Fills a status so that the current call, such as MPI_Get_count, gets the recorded answer from it. */
const MPI_Status *replay_status_to_ask(struct replay *replay, MPI_Status *status);
