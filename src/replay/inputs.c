#include "replay/inputs.h"

#include "replay/buffers.h"
#include "replay/paths.h"
#include "replay/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BLOCK = 4096, PIECE = 1 << 20 };

/* The file that the last call was on. */
struct input_file {
    uint64_t recorded;
    bool is_input, is_written;
    int fd;
    int64_t filled_from, filled_to;
};

static bool lies_in_directory_made_by_job(const struct replay *replay, struct mapped mapped)
{
    for (const char *slash = mapped.path + mapped.root_length; (slash = strchr(slash + 1, '/')) != NULL;)
        if (path_fate(replay, hash_bytes(mapped.path, (size_t)(slash - mapped.path), 0)) & PATH_CREATED)
            return true;
    return false;
}

static void leave(struct input_file *file)
{
    if (file->fd >= 0)
        syscall(SYS_close, file->fd);
    *file = (struct input_file){.fd = -1};
}

/* Each byte follows from its file and offset. So ranks that make the same part agree, and no two blocks are alike. */
static const char *noise(struct replay *replay, uint64_t file, int64_t offset, int64_t size)
{
    uint64_t *words = replay_bytes(replay, BUFFER_RECEIVED, PIECE + 16);
    for (int64_t i = 0; i <= size / 8 + 1; i++)
        words[i] = hash_pair(file + (uint64_t)(offset / 8 + i), 0);
    return (const char *)words + offset % 8;
}

/* Data that is there already stays: it may be the user's own input. */
static void fill(struct replay *replay, const struct input_file *file, int64_t start, int64_t end)
{
    for (int64_t at = start; at < end;) {
        long hole = syscall(SYS_lseek, file->fd, at, SEEK_HOLE);
        at = hole > at ? hole : at;
        long data = syscall(SYS_lseek, file->fd, at, SEEK_DATA);
        int64_t stop =
            (int64_t)smaller(smaller((uint64_t)end, data > at ? (uint64_t)data : UINT64_MAX), (uint64_t)at + PIECE);
        if (at >= stop)
            return;
        long written = syscall(SYS_pwrite64, file->fd, noise(replay, file->recorded, at, stop - at), stop - at, at);
        if (written <= 0)
            replay_fail(replay, "cannot write the input file for %s: %s", replay->call->file, strerror(errno));
        at += written;
    }
}

/* A block counts as data once any of it is written. So whole blocks are written, up to where the file is known to
 * reach, and a block that holds the end of the file is written again when the file grows. */
static void make_extent(struct replay *replay, struct input_file *file, int64_t start, int64_t end)
{
    if (start >= file->filled_from && end <= file->filled_to)
        return;
    long size = syscall(SYS_lseek, file->fd, 0, SEEK_END);
    int64_t whole_end =
        (int64_t)smaller(((uint64_t)end + BLOCK - 1) / BLOCK * BLOCK, larger((uint64_t)size, (uint64_t)end));
    if (size % BLOCK != 0 && size < end && size / BLOCK < start / BLOCK)
        fill(replay, file, size, (size / BLOCK + 1) * BLOCK);
    file->filled_from = start / BLOCK * BLOCK;
    file->filled_to = whole_end;
    fill(replay, file, file->filled_from, whole_end);
}

/* The size that a seek from the end shows, or -1. */
static int64_t size_shown(const rondo_call *call)
{
    bool from_end = has_role(call, "seek") && has_constant(call, "whence", "SEEK_END");
    return from_end ? wrapping_sub(call->args[call->function->result_param].value, call->args[1].value) : -1;
}

static bool open_input(struct replay *replay, struct input_file *file, const char *recorded)
{
    if (file->fd >= 0)
        return true;
    const char *path = path_within(replay, recorded, true);
    struct stat status;
    if (path_status(replay, path, &status) && (S_ISDIR(status.st_mode) || status.st_nlink > 1))
        return file->is_input = false;
    file->fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_NOFOLLOW, 0644);
    if (file->fd < 0 && errno != EACCES) /* which is a read-only input that the user put there */
        replay_fail(replay, "cannot create %s: %s", path, strerror(errno));
    return file->is_input = file->fd >= 0;
}

static void make_input(struct replay *replay, const char *recorded, void *context)
{
    const rondo_call *call = replay->call;
    struct input_file *file = context;
    uint64_t hash = hash_bytes(recorded, strlen(recorded), 0);
    if (call->failed)
        return;
    if (hash != file->recorded) {
        leave(file);
        file->recorded = hash;
        struct mapped mapped = path_mapped(replay, recorded);
        bool in_place = !lies_in_directory_made_by_job(replay, mapped);
        if (in_place)
            path_within(replay, recorded, true);
        file->is_input = in_place && is_input(path_fate(replay, mapped.hash));
        file->is_written = path_fate(replay, mapped.hash) & PATH_WRITTEN;
    }
    if (!file->is_input)
        return;
    /* Once the job has written to it, what it reads may be its own. */
    if (has_role(call, "write"))
        file->is_input = false;
    else if (shows_transfer(call) && open_input(replay, file, recorded))
        make_extent(replay, file, call->offset, wrapping_add(call->offset, call->bytes));
    else if (!file->is_written && size_shown(call) > 0 && open_input(replay, file, recorded))
        make_extent(replay, file, size_shown(call) - 1, size_shown(call));
}

void inputs_make(struct replay *replay)
{
    struct input_file file = {.fd = -1};
    for_each_path(replay, make_input, &file);
    leave(&file);
}
