/* How requests are captured, from the call that starts one to the call that completes it.
 *
 * Each call site draws slots from its own pool, so that slots do not depend on the order of completion. MPICH gives
 * one handle to all requests that are complete from the start; those are told apart by where the program keeps them,
 * and failing that by age. */
#ifndef RONDO_WRAP_MPI_REQUESTS_H
#define RONDO_WRAP_MPI_REQUESTS_H

#include "wrap/mpi/capture_mpi.h"

struct request;

struct posting {
    bool receives, persistent;
    int source, tag;
};

/* Puts the slot of a request that the call made. */
void put_new_request(struct call *call, const MPI_Request *handle, struct posting posting);

/* The requests that a call was given, looked up before it overwrites their handles. */
struct request_list {
    int64_t count; /* -1 if there is no array */
    struct request **requests;
    const MPI_Request *handles;
    MPI_Request *before;
    MPI_Status *spare; /* for a caller that ignores the statuses */
    bool receives;
};

struct request_list capture_requests(struct call *call, const MPI_Request *handles, int count);
void put_request(struct call *call, const struct request_list *list);
void put_requests(struct call *call, const struct request_list *list);
/* Puts a row for each active request among the `count` that completed: those at `indices`, or else the first. */
void put_completions(struct call *call, const struct request_list *list, int count, const int *indices,
                     const MPI_Status *statuses);
/* Returns the bytes that they post. */
int64_t start_requests(const struct request_list *list);
void cancel_requests(const struct request_list *list);
/* Frees the slots of those that MPI has freed. */
void release_requests(const struct request_list *list);

#endif
