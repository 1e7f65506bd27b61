#include "replay/descriptors.h"

#include "replay/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct descriptor {
    bool open;
    int fd;
    uint64_t path; /* hashed */
    int64_t position;
};

static struct descriptor *descriptor_in(struct replay *replay, int64_t slot)
{
    return replay_slot(replay, &replay->process->descriptors, slot, sizeof(struct descriptor));
}

/* The engine's own calls go straight to the kernel, so that a tool that watches the replay sees only the job's. */
static void bind(struct descriptor *descriptor, int fd, const char *path)
{
    if (descriptor->open && descriptor->fd != fd)
        syscall(SYS_close, descriptor->fd);
    *descriptor = (struct descriptor){fd >= 0, fd, hash_bytes(path, strlen(path), 0), 0};
}

int replay_fd(struct replay *replay, const rondo_arg *arg)
{
    struct descriptor *descriptor = descriptor_in(replay, arg->value);
    if (descriptor->open && descriptor->path == hash_bytes(arg->text, strlen(arg->text), 0))
        return descriptor->fd;
    const char *path = path_within(replay, arg->text, true);
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_NOFOLLOW, 0644);
    if (fd < 0 && errno == EISDIR)
        fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NOFOLLOW);
    if (fd < 0)
        replay_fail(replay, "cannot open %s: %s", path, strerror(errno));
    bind(descriptor, fd, arg->text);
    return fd;
}

int replay_target_fd(struct replay *replay, int64_t slot)
{
    struct descriptor *descriptor = descriptor_in(replay, slot);
    if (!descriptor->open)
        bind(descriptor, (int)syscall(SYS_openat, AT_FDCWD, "/", O_PATH), "");
    return descriptor->fd;
}

int replay_directory_fd(struct replay *replay, int64_t slot)
{
    return slot >= 0 && descriptor_in(replay, slot)->open ? descriptor_in(replay, slot)->fd : AT_FDCWD;
}

void replay_bind_fd(struct replay *replay, int64_t slot, int fd)
{
    replay->differs |= (slot >= 0) != (fd >= 0);
    if (slot >= 0) {
        bind(descriptor_in(replay, slot), fd, replay->call->file != NULL ? replay->call->file : "");
        descriptor_in(replay, slot)->position = has_role(replay->call, "dup") ? -1 : 0;
    } else if (fd >= 0) {
        syscall(SYS_close, fd);
    }
}

void replay_forget_fd(struct replay *replay, int64_t slot)
{
    descriptor_in(replay, slot)->open = false;
}

void replay_position(struct replay *replay, int fd)
{
    const rondo_call *call = replay->call;
    struct descriptor *descriptor = descriptor_in(replay, call->args[0].value);
    if (call->offset >= 0 && descriptor->position != call->offset)
        syscall(SYS_lseek, fd, call->offset, SEEK_SET);
    descriptor->position = wrapping_add(call->offset, call->bytes);
}

void replay_sought(struct replay *replay, int64_t result, int64_t recorded)
{
    replay->differs |= result != recorded;
    descriptor_in(replay, replay->call->args[0].value)->position = result;
}
