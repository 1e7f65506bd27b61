#include "wrap/posix/capture_posix.h"

#include "base/raw_syscalls.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/exclusions.h"
#include "wrap/posix/mount_links.h"

int64_t count_entries(const void *entries, int64_t bytes)
{
    int64_t count = 0;
    for (int64_t at = 0; at < bytes; count++)
        at += (int64_t)larger(((const struct dirent64 *)((const char *)entries + at))->d_reclen, 1);
    return count;
}

struct descriptor capture_unknown_fd(struct call *call, int fd)
{
    if (!call->may_adopt || check_is_in_child(call, fd))
        return (struct descriptor){DESCRIPTOR_IGNORED, 0, NULL};
    int error = errno;
    struct descriptor descriptor = descriptor_adopt(fd, call->thread->paths[0], sizeof call->thread->paths[0]);
    if (descriptor.state == DESCRIPTOR_UNKNOWN)
        call_lose(call);
    errno = error;
    return descriptor;
}

void capture_close(struct call *call, int fd)
{
    if (tracer_is_in_child())
        return;
    check_closing_descriptor(call, fd);
    capture_fd(call, fd);
    call->moves_descriptor = true;
    if (call->file != NULL)
        open_file_hold(call->file);
    descriptor_forget(fd);
}

bool capture_is_file(int fd, enum layer layer)
{
    struct thread *thread = this_thread;
    int error = errno;
    if (descriptor_get(fd).state == DESCRIPTOR_UNKNOWN && tracer_is_active() && !tracer_is_in_child()) {
        thread = thread != NULL ? thread : thread_attach();
        if (thread != NULL && !thread->busy && thread->depth == 0 && thread_begin_work(thread)) {
            descriptor_adopt(fd, thread->paths[0], sizeof thread->paths[0]);
            thread_end_work(thread);
        }
    }
    errno = error;
    struct descriptor descriptor = descriptor_get(fd);
    return descriptor.state == DESCRIPTOR_RECORDED && (descriptor.file->layers & tracer.layers) >> layer & 1;
}

void capture_unseen_close(int fd)
{
    if (!tracer_is_active() || descriptor_get(fd).state == DESCRIPTOR_UNKNOWN || tracer_is_in_child())
        return;
    int error = errno;
    struct thread *thread = this_thread != NULL ? this_thread : thread_attach();
    if (thread != NULL && !thread->busy && thread_begin_work(thread)) {
        descriptor_forget(fd);
        thread_end_work(thread);
    }
    errno = error;
}

void capture_unseen_closes(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd <= (unsigned)descriptors.highest; fd++)
        capture_unseen_close((int)fd);
}

void track_status_flags(const struct call *call, int flags)
{
    if (!call->ok || call->file == NULL)
        return;
    call->file->appends = flags & O_APPEND;
    call->file->is_direct = flags & O_DIRECT;
    call->file->ask_kernel |= call->file->appends;
}

void capture_unseen_use(int fd)
{
    struct descriptor descriptor = descriptor_get(fd);
    if (descriptor.state == DESCRIPTOR_RECORDED)
        descriptor.file->ask_kernel = true;
}

int descriptor_of_directory(DIR *directory)
{
    return directory == NULL ? -1 : dirfd(directory);
}

int64_t encode_descriptor(int fd)
{
    struct descriptor descriptor = descriptor_get(fd);
    if (fd == AT_FDCWD)
        return named_encode(CONSTANTS(DESCRIPTOR_CONSTANTS), fd);
    return descriptor.state == DESCRIPTOR_RECORDED ? (int64_t)descriptor.slot : CODE_UNKNOWN;
}

/* The kernel checks some arguments before it reads the path, so only these results prove that the pointer is good. */
static bool is_readable(const struct call *call, const char *path)
{
    struct stat status;
    if (path == NULL || (!call->ok && call->error == EFAULT))
        return false;
    return call->ok || call->error == ENOENT || raw_stat(AT_FDCWD, path, &status) == 0 || errno != EFAULT;
}

size_t track_path(struct call *call, int directory, const char *path, int flags)
{
    size_t index = call->name_count++;
    char *absolute = call->thread->paths[index];
    call->paths[index] = call->given_paths[index] = absolute;
    absolute[0] = '\0';
    if (!call->may_adopt)
        return index;
    bool readable = is_readable(call, path);
    if (readable && (path[0] != '\0' || (flags & AT_EMPTY_PATH))) {
        bool whole = path_make_absolute(directory, path, absolute, sizeof call->thread->paths[index]);
        if (!whole && errno == ENAMETOOLONG && (call->ok || call->error != ENAMETOOLONG)) {
            unseen_note(NOTE_LONG_PATH, "");
            thread_lose_call(call->thread);
            call->has_long_path = true;
        }
        if (call->has_long_path || (!whole && call->ok)) {
            call->wanted = false;
            return index; /* or it is a pipe or socket, named by its file descriptor */
        }
    }
    call->wanted |= !call->has_long_path && is_path_recorded(absolute, call->layer);
    return index;
}

int64_t track_open(struct call *call, int fd, int flags, struct file_system_info *storage)
{
    bool is_in_child = tracer_is_in_child();
    call->wanted &= !is_in_child;
    if (!call->ok || is_in_child)
        return CODE_UNKNOWN;
    check_new_descriptor(fd);
    descriptor_forget(fd);
    if (call->has_long_path) {
        descriptor_ignore(fd, IDENTITY_UNNAMED);
        return CODE_UNKNOWN;
    }
    uint8_t layers = call->may_adopt && call->paths[0][0] != '\0' ? libc_layers_of_path(call->paths[0]) : 0;
    /* If only the other libc layer records the file, that layer will adopt the file descriptor. */
    if (!call->wanted && layers != 0)
        return CODE_UNKNOWN;
    struct stat status;
    bool is_known = call->may_adopt && raw_stat(fd, "", &status) == 0;
    if (!call->wanted || !is_known || !is_storage(&status)) {
        call->wanted = false;
        descriptor_ignore(fd, is_known ? file_identity(&status) : 0);
        return CODE_UNKNOWN;
    }
    file_system_inspect(fd, &status, storage);
    mount_links_note(call->paths[0], fd, status.st_dev);
    struct open_file *file = open_file_create(call->paths[0]);
    if (file == NULL) {
        call_lose(call);
        return CODE_UNKNOWN;
    }
    file->appends = file->ask_kernel = flags & O_APPEND;
    file->is_direct = flags & O_DIRECT;
    file->identity = file_identity(&status);
    file->is_directory = storage->is_directory;
    file->layers = layers | 1U << call->layer;
    struct descriptor descriptor = descriptor_assign(fd, file);
    if (descriptor.state == DESCRIPTOR_RECORDED) {
        call->opened = file;
        capture_opened_name(call, file, descriptor.slot, false);
    }
    open_file_release(file);
    return encode_descriptor(fd);
}

int64_t track_dup(struct call *call, int fd)
{
    if (tracer_is_in_child()) {
        /* The child is about to run another program with this file. */
        if (call->wanted)
            call->file->ask_kernel = true;
        call->wanted = false;
    } else if (call->ok && call->wanted) {
        call->opened = descriptor_assign(fd, call->file).file;
    } else if (call->ok) {
        descriptor_forget(fd);
    }
    return call->ok ? encode_descriptor(fd) : CODE_UNKNOWN;
}

void put_storage(struct call *call, const struct file_system_info *storage)
{
    put(call, storage->is_directory);
    put(call, named_encode(CONSTANTS(FILESYSTEM_CONSTANTS), storage->type));
    put(call, storage->block_size);
    put(call, storage->stripe_size);
    put(call, storage->stripe_count);
}

void put_lock(struct call *call, const struct flock *lock)
{
    bool was_read =
        call->ok || call->error == EAGAIN || call->error == EACCES || call->error == EINTR || call->error == EDEADLK;
    struct flock shown = was_read ? *lock : (struct flock){0};
    /* An unlock gets no edges: it waits for nothing, and the call that it unblocks may be recorded first. */
    call->effect = shown.l_type == F_UNLCK ? EFFECT_NONE : EFFECT_LOCK;
    put(call, encode_lockkind(shown.l_type));
    put(call, encode_whence(shown.l_whence));
    put(call, shown.l_start);
    put(call, shown.l_len);
}

static bool is_position_known(struct call *call)
{
    struct open_file *file = call->file;
    call->moves_descriptor = true;
    if (UNLIKELY(file->has_stream)) {
        file->ask_kernel = true;
        file->view.position = -1;
    }
    if (file->user == NULL)
        file->user = call->thread;
    /* Stdio moves the standard file descriptors without a traced call, and a lost call may have moved any. */
    file->ask_kernel |=
        file->user != call->thread || file->forks != descriptors.forks || file->is_standard || tracer.lost > 0;
    return !file->ask_kernel;
}

int64_t stream_offset(struct call *call, int fd)
{
    struct open_file *file = call->file;
    if (is_position_known(call))
        file->position += call->bytes;
    else
        file->position = raw_file_position(fd);
    return file->position < call->bytes ? -1 : file->position - call->bytes;
}

int64_t unusual_offset(struct call *call, int fd, int64_t offset, bool appends)
{
    struct stat status;
    if (offset == -1) {
        call->file->ask_kernel |= appends;
        return stream_offset(call, fd);
    }
    return appends && call->ok && raw_stat(fd, "", &status) == 0 ? status.st_size - call->bytes : offset;
}

void note_nested_transfer(struct call *call, int64_t offset)
{
    struct call *outer = call - 1;
    if (outer->file != NULL && outer->nested_bytes >= 0 && strcmp(outer->file->path, call->file->path) == 0) {
        outer->nested_offset = offset;
        outer->nested_bytes = outer->nested_bytes == 0 ? call->bytes : -1;
    }
}

void put_seek(struct call *call, int64_t result, int64_t offset, int whence)
{
    call->effect = whence == SEEK_SET || whence == SEEK_CUR ? EFFECT_USE : EFFECT_QUERY_SIZE;
    if (call->ok && is_position_known(call))
        call->file->position = result;
    offset_note_seek(&call->thread->offsets, offset_predictor(call->slot, false), result);
    put(call, wrapping_sub(result, offset));
}

int64_t put_iovec(struct call *call, const struct iovec *iov, int count)
{
    int64_t total = 0;
    put(call, call->ok ? count : -1);
    for (int i = 0; call->ok && i < count; i++) {
        put_item(call, 0, (int64_t)iov[i].iov_len);
        total = wrapping_add(total, (int64_t)iov[i].iov_len);
    }
    call_skip_columns(call, 1);
    return total;
}
