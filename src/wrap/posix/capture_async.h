/* Helpers for the stubs of POSIX asynchronous I/O, and of copies between file descriptors such as sendfile(). */
#pragma once

#include "wrap/posix/capture_posix.h"

#include <aio.h>

/* A copy of a request from before the call, since a notification may free the request at any time after that. */
struct transfer {
    int fd;
    int64_t count, offset;
};

struct transfer capture_transfer(struct call *call, const struct aiocb *request);
/* Captures the first request in the list that is on a recorded file. */
struct transfer capture_awaited(struct call *call, const struct aiocb *const *list, int count);
/* Returns the bytes that the request will move. A read stops at the end of the file. */
int64_t transfer_bytes(const struct call *call, struct transfer transfer, bool reads);

typedef int listing_function(int, void *, int, void *);
/* Replaces lio_listio(), and records each request of the list as a call. */
int transfer_list(listing_function *real, int mode, void *list, int count, void *event, const void *caller);

#define RECORD_LIST(...) transfer_list(__VA_ARGS__, caller)

/* Returns the offset at which a copy began in one of its files. `offset` is the caller's pointer, if it gave one. */
static inline int64_t side_offset(struct call *call, int fd, const off_t *offset)
{
    return offset == NULL ? stream_offset(call, fd) : call->ok ? *offset - call->bytes : -1;
}

/* Returns the slot of a copy's source. */
int64_t track_source(struct call *call, int fd);

/* These are generated from the `noted` entries of wrappers.def. */
int note_listed_read(struct aiocb *request, int mode, int outcome, const void *caller);
int note_listed_write(struct aiocb *request, int mode, int outcome, const void *caller);
ssize_t note_copy_source(int fd, off_t *offset, ssize_t outcome, const void *caller);
