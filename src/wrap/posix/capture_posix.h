/* Helpers that the POSIX stubs use to store file descriptors, paths, positions and results. */
#pragma once

#include "wrap/core/capture.h"
#include "wrap/core/repeat_path.h"
#include "wrap/posix/descriptor_checks.h"
#include "wrap/posix/file_system_info.h"

#include <dirent.h>
#include <sys/stat.h>

/* AT_EACCESS has the value of AT_REMOVEDIR, which comes first in the list. */
static inline int64_t encode_access_flags(int flags)
{
#define FLAG_INDEX(name) INDEX_OF_##name,
    enum { PATH_AT_FLAGS(FLAG_INDEX) };
#undef FLAG_INDEX
    return encode_atflags(flags & ~AT_EACCESS) | (int64_t)((flags & AT_EACCESS) != 0) << INDEX_OF_AT_EACCESS;
}

struct descriptor capture_unknown_fd(struct call *call, int fd);

static inline void capture_fd(struct call *call, int fd)
{
    struct descriptor descriptor = descriptor_get(fd);
    if (UNLIKELY(descriptor.state == DESCRIPTOR_UNKNOWN))
        descriptor = capture_unknown_fd(call, fd);
    else if (UNLIKELY(check_is_due(call->thread)))
        descriptor = check_descriptor(call, fd, descriptor);
    call->wanted = descriptor.state == DESCRIPTOR_RECORDED && (descriptor.file->layers >> call->layer & 1);
    if (LIKELY(call->wanted))
        capture_file(call, descriptor.file, descriptor.slot, false);
    else if (UNLIKELY(descriptor.slot == IDENTITY_UNNAMED))
        thread_lose_call(call->thread);
    else
        call->name_count = descriptor.state != DESCRIPTOR_UNKNOWN;
}

/* The table changes before the real call, since another thread may be given the number as soon as it is free. */
void capture_close(struct call *call, int fd);

static inline void release_closed(struct call *call)
{
    if (call->file != NULL)
        open_file_release(call->file);
}

/* Returns whether a layer's calls on the file descriptor are recorded. Call this only from outside the tracer. */
bool capture_is_file(int fd, enum layer layer);
/* These are for calls that are not recorded, but close a file descriptor or move its position. */
void capture_unseen_close(int fd);
void capture_unseen_closes(unsigned first, unsigned last);
void capture_unseen_use(int fd);
void track_status_flags(const struct call *call, int flags);
int descriptor_of_directory(DIR *directory);

int64_t encode_descriptor(int fd);
/* Returns the path's index among the call's names. */
size_t track_path(struct call *call, int directory, const char *path, int flags);
/* These return the new descriptor's slot. */
int64_t track_open(struct call *call, int fd, int flags, struct file_system_info *storage);
int64_t track_dup(struct call *call, int fd);

static inline enum effect effect_of_opening(int flags)
{
    return flags & (O_CREAT | O_TRUNC) ? EFFECT_CHANGE : EFFECT_USE;
}

void put_storage(struct call *call, const struct file_system_info *storage);
/* Puts a lock's type, whence, start and length. */
void put_lock(struct call *call, const struct flock *lock);

static inline int64_t alignment_below(const void *buffer, uintptr_t most)
{
    uintptr_t address = (uintptr_t)buffer | most;
    return (int64_t)(address & -address);
}

/* Returns the greatest power of two that divides the address, up to what matters: a word, or a page for O_DIRECT. Any
 * more is chance, and would differ from rank to rank. */
static inline int64_t alignment_of(const struct call *call, const void *buffer)
{
    return alignment_below(buffer, call->file->is_direct ? 4096 : 8);
}

/* On the repeat path, does what put_amount() and put_offset() would do for a transfer that was not short. */
ALWAYS_INLINE bool repeat_transfer(struct thread *thread, struct repeat *repeat, int64_t bytes, int64_t offset)
{
    if (UNLIKELY(bytes == 0 || repeat->file->appends || repeat->file->is_direct))
        return false;
    size_t predictor = (size_t)(repeat->end - thread->offsets.ends);
    repeat->is_resized = bytes != repeat->bytes;
    if (UNLIKELY(repeat->is_resized)) {
        offset_note_size_change(&thread->offsets, predictor);
        repeat->bytes = bytes;
        repeat->usual.durations.width = 0;
    }
    stream_put(&thread->stream, repeat->offsets - AMOUNT_TO_OFFSET, bytes);
    offset_encode(&thread->offsets, predictor, &thread->stream, repeat->offsets - 1, offset, bytes);
    return true;
}

/* Counts the entries that getdents64() returned. */
int64_t count_entries(const void *entries, int64_t bytes);

/* Returns the offset at which a transfer at the file descriptor's own position began. */
int64_t stream_offset(struct call *call, int fd);
/* Returns where a positional transfer began. That is not at `offset` if it appends, or if `offset` is -1. */
int64_t unusual_offset(struct call *call, int fd, int64_t offset, bool appends);
void note_nested_transfer(struct call *call, int64_t offset);
void put_seek(struct call *call, int64_t result, int64_t offset, int whence);
/* Puts the lengths and returns their sum. */
int64_t put_iovec(struct call *call, const struct iovec *iov, int count);

static inline void put_posix_offset(struct call *call, int64_t offset)
{
    if (UNLIKELY(call->depth > 0))
        note_nested_transfer(call, offset);
    call->offset = offset;
    SET_RELAXED(call->file->has_transfers, true);
    put_offset(call, offset, false);
}

static inline void put_errno(struct call *call)
{
    put(call, call->ok ? 0 : call->error == 0 ? CODE_UNKNOWN : named_encode(CONSTANTS(ERRNO_CONSTANTS), call->error));
}
