/* Replays the buffers that a job attaches to its process, a communicator or a session, for buffered sends.
 *
 * Before MPI 4.1 there is only the process's buffer, which has a fixed size and cannot be flushed. Replay *emulates* a
 * buffer that its MPI cannot provide: it makes each send with PMPI_Isend, and the job's own call goes to MPI_PROC_NULL.
 * Its data needs no copy. A flush or detach then waits for the sends of that one buffer, as it did in the job.
 *
 * A replay may run further ahead of a receiver than the job did, and a send that does not fit is lost. So between the
 * job's attach and detach, replay has a much larger buffer in place of the job's.
 *
 * Functions without a slot or an owner among their parameters act on the buffer that the current call names. */
#pragma once

#include "replay/mpi/requests.h"

/* Returns the address to attach, or NULL if the buffer is emulated. */
void *send_buffer_attach(struct replay *replay, int64_t size);
/* Call this after attaching. It emulates a buffer that MPI has refused, such as one below its smallest size, and so
 * returns MPI_SUCCESS. */
int send_buffer_attached(struct replay *replay, int result);
/* Returns whether MPI has a buffer to detach. */
bool send_buffer_detach(struct replay *replay);
/* Call this when a communicator or session is freed. */
void send_buffer_forget(struct replay *replay, enum object_kind kind, int64_t code);

/* Sends the message if its buffer is emulated. Returns the destination to pass to MPI. */
int send_buffer_route(struct replay *replay, const struct message_arguments *message);
/* Sends a message that did not fit even so. `request` may be NULL. Returns the call's new result. */
int send_buffer_overflow(struct replay *replay, const struct message_arguments *message, int error,
                         MPI_Request *request);
/* A persistent send finds its buffer each time that it starts. The second function returns the handle to start. */
void send_buffer_keep(struct replay *replay, struct message_arguments message);
MPI_Request send_buffer_start(struct replay *replay, int64_t slot);

/* These wait for replay's own sends only. The request of a flush that has begun holds the arguments for the third. */
void send_buffer_flush(struct replay *replay);
void send_buffer_begin_flush(struct replay *replay);
void send_buffer_await(struct replay *replay, uint64_t buffer, uint64_t until);
/* Call this once all ranks have made their last call. */
void send_buffers_end(struct replay *replay);
