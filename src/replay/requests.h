/* Replays requests so that each call completes those that it completed in the job, and so that wildcard receives get
 * the messages that they got. Otherwise a replay can deadlock. */
#ifndef RONDO_REPLAY_REQUESTS_H
#define RONDO_REPLAY_REQUESTS_H

#include "replay/replay.h"

/* The columns of a status and of a completion. */
enum { MATCH_SOURCE, MATCH_TAG, MATCH_BYTES, MATCH_WIDTH };
enum { COMPLETED_SLOT, COMPLETED_MATCH, COMPLETED_WIDTH = 1 + MATCH_WIDTH };

void replay_bind_request(struct replay *replay, int64_t slot, MPI_Request request);
/* The handles of some slots, for a call to use. replay_scatter_requests() stores them back. */
MPI_Request *replay_gather_requests(struct replay *replay, const int64_t *slots, int64_t count);
void replay_scatter_requests(struct replay *replay);
/* Before a test or a wait for any: waits until the requests that it completed can be, and hides those that it did
 * not if MPI would otherwise `choose` among them. */
void replay_await(struct replay *replay, const rondo_arg *completions, bool choose);
/* Replaces wildcards by what a recorded status says that they matched. */
void replay_match(const int64_t *status, int *source, int *tag);
/* The same for a receive that completes later, by reading ahead. */
void replay_foresee_match(struct replay *replay, int64_t slot, int *source, int *tag);

#endif
