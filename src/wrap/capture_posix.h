/* How the kinds of POSIX calls are captured: descriptors, paths, positions and results. */
#ifndef RONDO_WRAP_CAPTURE_POSIX_H
#define RONDO_WRAP_CAPTURE_POSIX_H

#include "wrap/capture.h"
#include "wrap/capture_stdio.h"

#include <dirent.h>
#include <sys/stat.h>

struct descriptor capture_unknown_fd(struct call *call, int fd);

static inline void capture_fd(struct call *call, int fd)
{
    struct descriptor descriptor = files_get(fd);
    if (UNLIKELY(descriptor.state == DESCRIPTOR_UNKNOWN))
        descriptor = capture_unknown_fd(call, fd);
    call->wanted = descriptor.state == DESCRIPTOR_RECORDED;
    if (LIKELY(call->wanted))
        capture_file(call, descriptor.file, descriptor.slot, false);
    else
        call->name_count = descriptor.state == DESCRIPTOR_IGNORED;
}

/* The table changes before the real call, since another thread may be given the number as soon as it is free. */
void capture_close(struct call *call, int fd);
/* For calls that are not recorded, but close a descriptor or move its position out of sight. */
void capture_unseen_close(int fd);
void capture_unseen_closes(unsigned first, unsigned last);
void capture_unseen_use(int fd);
void capture_control(int fd, int command, unsigned long argument);
/* The descriptor of a stream, or -1, leaving errno as it is. */
int descriptor_of_stream(FILE *stream);
int descriptor_of_directory(DIR *directory);

int64_t encode_descriptor(int fd);
/* Returns the path's index among the call's names. */
size_t track_path(struct call *call, int directory, const char *path, int flags);
/* These return the new descriptor's slot. */
int64_t track_open(struct call *call, int fd, int flags, bool *is_directory);
int64_t track_dup(struct call *call, int fd);

/* Where a transfer at the descriptor's position began. */
int64_t stream_offset(struct call *call, int fd);
/* Where a positional one began, which is not at `offset` if it appends or the offset is -1. */
int64_t unusual_offset(struct call *call, int fd, int64_t offset, bool appends);
void note_transfer_beneath(struct call *call, int64_t offset);
void put_seek(struct call *call, int64_t result, int64_t offset);
/* Puts the lengths and returns their sum. */
int64_t put_iovec(struct call *call, const struct iovec *iov, int count);

static inline void put_posix_offset(struct call *call, int64_t offset)
{
    if (UNLIKELY(call->depth > 0))
        note_transfer_beneath(call, offset);
    put_offset(call, offset, false);
}

static inline void put_errno(struct call *call)
{
    put(call, call->ok ? 0 : call->error == 0 ? CODE_UNKNOWN : named_encode(CONSTANTS(ERRNO_CONSTANTS), call->error));
}

#endif
