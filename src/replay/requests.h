/* Replays requests so that each call completes those that it completed in the job, each receive gets the message that
 * it got, and each cancellation ends as it did. Otherwise a replay can deadlock. */
#ifndef RONDO_REPLAY_REQUESTS_H
#define RONDO_REPLAY_REQUESTS_H

#include "replay/scout.h"

struct receive {
    void *buffer;
    int64_t count;
    MPI_Datatype datatype;
    int source, tag;
    MPI_Comm comm;
};

void replay_bind_request(struct replay *replay, int64_t slot, MPI_Request handle);
/* Notes how a persistent receive was made, since each start may need it made anew for another match. */
void replay_keep_receive(struct replay *replay, int64_t slot, struct receive receive);

/* The handles of some slots, for a call to use. replay_scatter_requests() stores them back. */
MPI_Request *replay_gather_requests(struct replay *replay, const int64_t *slots, int64_t count);
void replay_scatter_requests(struct replay *replay);
/* These three act on the gathered requests. `indices` is not NULL if MPI would choose among them. */
void replay_await(struct replay *replay, const rondo_arg *completions, const int *indices, bool found_nothing);
void replay_before_start(struct replay *replay);
void replay_before_cancel(struct replay *replay);
void replay_end_requests(struct replay *replay);

/* Replaces wildcards by what a recorded status says that they matched. */
void replay_match(const int64_t *status, int *source, int *tag);
/* The same for a receive that completes later. One that was cancelled gets a tag that nobody sends. */
void replay_foresee_match(struct replay *replay, int64_t slot, int *source, int *tag);
void replay_before_probe(bool found, int source, int *tag, MPI_Comm comm);
/* Fills a status so that the call's question about it gets the recorded answer. */
const MPI_Status *replay_status_to_ask(struct replay *replay, MPI_Status *status);

#endif
