#include "replay/posix/descriptors.h"

#include "replay/posix/aio_and_copies.h"
#include "replay/posix/path_mapping.h"
#include "replay/posix/unlinked_files.h"
#include "replay/prepare/file_survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct descriptor *descriptor_in(struct replay *replay, int64_t slot)
{
    return replay_slot(replay, &replay->files->descriptors, slot, sizeof(struct descriptor));
}

struct descriptor *descriptor_of_call(struct replay *replay)
{
    const rondo_call *call = replay->call;
    size_t file = 0;
    while (call->args[file].text == NULL || call->function->params[file].is_array)
        file++;
    return descriptor_in(replay, call->args[file].value);
}

int _IO_file_sync(FILE *stream); /* NOLINT: the C library's own */

void flush_untraced(FILE *stream)
{
    flockfile(stream);
    _IO_file_sync(stream);
    funlockfile(stream);
}

/* Frees the stdio stream, if any, without closing its file descriptor. */
static void drop_stream(struct descriptor *descriptor)
{
    if (descriptor->stream == NULL)
        return;
    flush_untraced(descriptor->stream);
    descriptor->stream->_fileno = -1;
    (void)fclose(descriptor->stream);
    descriptor->stream = NULL;
}

/* Replay's own I/O uses raw system calls, so that a tool that watches the replay sees only the job's calls. */
static void bind(struct descriptor *descriptor, int fd, const char *path)
{
    drop_stream(descriptor);
    if (descriptor->open && descriptor->fd != fd)
        syscall(SYS_close, descriptor->fd);
    *descriptor = (struct descriptor){fd >= 0, fd, hash_text(path), 0, -1, NULL, NULL, NULL};
}

/* Standard output and standard error that were inherited on one file share a position, as after 2>&1. */
static int copy_of_other_output(struct replay *replay, const rondo_arg *arg)
{
    if (arg->value != STDOUT_FILENO && arg->value != STDERR_FILENO)
        return -1;
    struct descriptor *other = descriptor_in(replay, STDOUT_FILENO + STDERR_FILENO - arg->value);
    return other->open && other->path == hash_text(arg->text) ? (int)syscall(SYS_dup, other->fd) : -1;
}

int replay_fd(struct replay *replay, const rondo_arg *arg)
{
    struct descriptor *descriptor = descriptor_in(replay, arg->value);
    if (descriptor->open && descriptor->path == hash_text(arg->text))
        return descriptor->fd;
    int copy = copy_of_other_output(replay, arg);
    if (copy >= 0) {
        bind(descriptor_in(replay, arg->value), copy, arg->text);
        descriptor_in(replay, arg->value)->position = -1;
        return copy;
    }
    const char *path = path_within(replay, arg->text, true);
    /* The job's descriptor may have outlived the file's name. */
    struct mapped_path mapped = path_mapped(replay, arg->text);
    bool is_gone = !path_status(replay, path, &(struct stat){0});
    int fd = is_gone ? (int)syscall(SYS_openat, AT_FDCWD, unlinked_name(replay, mapped), O_RDWR | O_NOFOLLOW) : -1;
    bool is_removed = is_gone && fd < 0 && (path_flags(replay, mapped.hash) & PATH_REMOVED);
    if (fd < 0)
        fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT, 0644);
    if (fd >= 0 && is_removed)
        syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    if (fd < 0 && errno == EISDIR)
        fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    if (fd < 0)
        replay_fail(replay, "cannot open %s: %s", path, strerror(errno));
    bind(descriptor_in(replay, arg->value), fd, arg->text);
    return fd;
}

int replay_bound_fd(struct replay *replay, int64_t slot)
{
    return slot >= 0 && descriptor_in(replay, slot)->open ? descriptor_in(replay, slot)->fd : -1;
}

int replay_target_fd(struct replay *replay, int64_t slot)
{
    struct descriptor *descriptor = descriptor_in(replay, slot);
    if (!descriptor->open)
        bind(descriptor, (int)syscall(SYS_openat, AT_FDCWD, "/", O_PATH), "");
    drop_stream(descriptor);
    return descriptor->fd;
}

int replay_directory_fd(struct replay *replay, int64_t slot)
{
    return replay_bound_fd(replay, slot) >= 0 ? replay_bound_fd(replay, slot) : AT_FDCWD;
}

void replay_bind_fd(struct replay *replay, int64_t slot, int fd)
{
    replay->differs |= (slot >= 0) != (fd >= 0);
    if (slot >= 0) {
        bind(descriptor_in(replay, slot), fd, replay->call->file != NULL ? replay->call->file : "");
        descriptor_in(replay, slot)->position = role_is(replay->call, "dup") ? -1 : 0;
    } else if (fd >= 0) {
        syscall(SYS_close, fd);
    }
}

void replay_release_stream(struct replay *replay, int64_t slot)
{
    replay_end_transfers(replay, slot);
    pool_move(&descriptor_in(replay, slot)->stream_buffer, &replay->pooled);
    *descriptor_in(replay, slot) = (struct descriptor){0};
}

void replay_release_fd(struct replay *replay, int64_t slot)
{
    drop_stream(descriptor_in(replay, slot));
    replay_release_stream(replay, slot);
}

void replay_close_all(struct replay *replay)
{
    for (int64_t slot = 0; slot < (int64_t)replay->files->descriptors.count; slot++) {
        struct descriptor *descriptor = descriptor_in(replay, slot);
        int fd = descriptor->open ? descriptor->fd : -1;
        replay_release_fd(replay, slot);
        if (fd >= 0)
            syscall(SYS_close, fd);
    }
}

void replay_move_to(struct replay *replay, int fd, int64_t position)
{
    struct descriptor *descriptor = descriptor_of_call(replay);
    if (position >= 0 && descriptor->position != position)
        syscall(SYS_lseek, fd, position, SEEK_SET);
    descriptor->position = wrapping_add(position, replay->call->bytes);
}

void replay_position(struct replay *replay, int fd)
{
    replay_move_to(replay, fd, replay->call->offset);
}

void replay_after_seek(struct replay *replay, int64_t result, int64_t recorded)
{
    replay->differs |= result != recorded;
    descriptor_of_call(replay)->position = result;
}

void replay_forget_position(struct replay *replay)
{
    const rondo_arg *file = arg_of_kind(replay->call, "fd");
    if (file != NULL)
        descriptor_in(replay, file->value)->position = descriptor_in(replay, file->value)->stream_position = -1;
}

DIR *replay_directory(struct replay *replay, const rondo_arg *arg)
{
    if (replay_bound_fd(replay, arg->value) < 0)
        syscall(SYS_mkdirat, AT_FDCWD, path_within(replay, arg->text, true), 0777);
    int fd = replay_fd(replay, arg);
    struct descriptor *descriptor = descriptor_in(replay, arg->value);
    if (descriptor->directory == NULL && (descriptor->directory = fdopendir(fd)) == NULL)
        replay_fail(replay, "cannot list %s: %s", path_mapped(replay, arg->text).path, strerror(errno));
    return descriptor->directory;
}

void replay_bind_directory(struct replay *replay, int64_t slot, DIR *directory)
{
    replay_bind_fd(replay, slot, directory == NULL ? -1 : dirfd(directory));
    if (slot >= 0)
        descriptor_in(replay, slot)->directory = directory;
}

void replay_keep_directory(struct replay *replay, int64_t slot, DIR *directory)
{
    replay->differs |= directory == NULL;
    descriptor_in(replay, slot)->directory = directory;
}

int replay_scan(const char *path)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count;
}

/* This is new in glibc 2.30. */
__attribute__((weak, visibility("default"))) ssize_t getdents64(int, void *, size_t); /* NOLINT: may be redundant */

ssize_t replay_read_entries(int fd, void *entries, size_t size)
{
    return getdents64 != NULL ? getdents64(fd, entries, size) : syscall(SYS_getdents64, fd, entries, size);
}

void replay_compare_status(struct replay *replay, mode_t mode, int64_t size)
{
    const rondo_call *call = replay->call;
    int64_t recorded = size_shown(call);
    if (!call->failed)
        replay->differs |= wants_directory(call) != S_ISDIR(mode) || (recorded >= 0 && recorded != size);
}
