#include "replay/prepare/create_inputs.h"

#include "replay/payload_buffers.h"
#include "replay/posix/file_links.h"
#include "replay/posix/path_mapping.h"
#include "replay/prepare/directory_listings.h"
#include "replay/prepare/file_survey.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BLOCK = 4096, PIECE = 1 << 20, MOST_RENAMES = 256 };

/* The file that the last call used. `origin` is the path that it had when the job started. */
struct input_file {
    uint64_t recorded, hash, flags;
    const char *origin;
    bool is_input, appends, is_renamed;
    int fd;
    int64_t filled_from, filled_to;
};

struct rename {
    const char *from, *to;
};

struct maker {
    struct input_file file;
    struct table changed;                /* the paths that this rank has changed by now */
    struct table placed;                 /* the paths that have been created, if the job found them */
    struct rename renames[MOST_RENAMES]; /* of inputs */
    size_t rename_count;
    bool in_mpi_open; /* inside an MPI_File_open with MPI_MODE_APPEND */
    int outer_depth;
    char origin[2 * PATH_MAX];
};

static bool lies_in_directory_made_by_job(const struct replay *replay, struct mapped_path mapped)
{
    for (const char *slash = mapped.path + mapped.root_length; (slash = strchr(slash + 1, '/')) != NULL;) {
        uint64_t flags = path_flags(replay, hash_bytes(mapped.path, (size_t)(slash - mapped.path), 0));
        if ((flags & PATH_CREATED) && !was_found(flags))
            return true;
    }
    return false;
}

static void leave(struct input_file *file)
{
    if (file->fd >= 0)
        syscall(SYS_close, file->fd);
    *file = (struct input_file){.fd = -1};
}

/* Each byte depends only on its file and offset. So ranks that write the same part agree, and no two blocks are
 * alike. */
static const char *noise(struct replay *replay, uint64_t file, int64_t offset, int64_t size)
{
    uint64_t *words = replay_bytes(replay, BUFFER_RECEIVED, PIECE + 16);
    for (int64_t i = 0; i <= size / 8 + 1; i++)
        words[i] = hash_pair(file + (uint64_t)(offset / 8 + i), 0);
    return (const char *)words + offset % 8;
}

/* Fills only the holes in a range. Data that is already there may be the user's own input. */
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
        long written = syscall(SYS_pwrite64, file->fd, noise(replay, file->hash, at, stop - at), stop - at, at);
        if (written <= 0)
            replay_fail(replay, "cannot write the input file for %s: %s", replay->call->file, strerror(errno));
        at += written;
    }
}

/* SEEK_HOLE counts a block as data once any of it is written. So whole blocks are written, up to the file's known size,
 * and the block at the end of the file is completed when the file grows. */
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

static bool open_input(struct replay *replay, struct input_file *file)
{
    if (file->fd >= 0)
        return true;
    const char *path = path_within(replay, file->origin, true);
    struct stat status;
    if (path_status(replay, path, &status) && (!S_ISREG(status.st_mode) || status.st_nlink > 1))
        return file->is_input = false;
    file->fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_NOFOLLOW, 0644);
    if (file->fd < 0 && errno != EACCES) /* EACCES means a read-only input that the user put there */
        replay_fail(replay, "cannot create %s: %s", path, strerror(errno));
    return file->is_input = file->fd >= 0;
}

/* Sets maker->origin by undoing the renames of inputs, latest first. Returns whether any applied. */
static bool find_origin(struct maker *maker, const char *recorded)
{
    bool renamed = false;
    (void)snprintf(maker->origin, sizeof maker->origin, "%s", recorded);
    for (const struct rename *rename = maker->renames + maker->rename_count; rename-- > maker->renames;) {
        size_t to = strlen(rename->to), from = strlen(rename->from);
        char *rest = maker->origin + to;
        if (strncmp(maker->origin, rename->to, to) != 0 || (*rest != '/' && *rest != '\0') ||
            from + strlen(rest) >= sizeof maker->origin)
            continue;
        memmove(maker->origin + from, rest, strlen(rest) + 1);
        memcpy(maker->origin, rename->from, from);
        renamed = true;
    }
    return renamed;
}

static void turn_to(struct replay *replay, struct maker *maker, const char *recorded, uint64_t hash)
{
    struct input_file *file = &maker->file;
    leave(file);
    file->recorded = hash;
    file->origin = maker->origin;
    file->is_renamed = find_origin(maker, recorded);
    struct mapped_path mapped = path_mapped(replay, file->origin);
    bool in_place = !lies_in_directory_made_by_job(replay, mapped);
    if (in_place && table_get(replay->arena, &maker->placed, hash) == 0) {
        path_within(replay, file->origin, true);
        if (was_found(path_flags(replay, mapped.hash)))
            path_make(replay, mapped);
        table_put(replay->arena, &maker->placed, hash, true);
    }
    file->hash = mapped.hash;
    file->flags = path_flags(replay, mapped.hash);
    file->is_input = in_place && is_input(file->flags) && table_get(replay->arena, &maker->changed, hash) == 0;
}

/* Returns the size that the file had when the job started, if this call shows it, or -1. */
static int64_t first_size(const struct replay *replay, const struct maker *maker)
{
    const rondo_call *call = replay->call;
    const struct input_file *file = &maker->file;
    bool others_write =
        (file->flags & PATH_MANY_WRITERS) || (file->flags & (PATH_WRITTEN | PATH_WRITTEN_HERE)) == PATH_WRITTEN;
    if (others_write && replay->has_mpi && !maker->in_mpi_open)
        return -1;
    if (!file->appends || !role_is(call, "write") || !shows_transfer(call))
        return size_shown(call);
    /* Concurrent appends have no order, so a later one may seem to be the first. */
    return (file->flags & (PATH_APPENDED_AT_START | PATH_REMOVED)) == PATH_APPENDED_AT_START ? 0 : call->offset;
}

static void note_change(struct replay *replay, struct maker *maker, struct named_path named)
{
    const rondo_call *call = replay->call;
    const char *recorded = named.path;
    if (role_is(call, "rename") && named.is_first && maker->rename_count < MOST_RENAMES) {
        const char *to = second_path(call);
        if (to != call->file && *to != '\0')
            maker->renames[maker->rename_count++] = (struct rename){
                arena_string(replay->arena, recorded, strlen(recorded)), arena_string(replay->arena, to, strlen(to))};
    }
    table_put(replay->arena, &maker->changed, maker->file.recorded, true);
    maker->file.is_input = false;
}

static void make_input(struct replay *replay, struct named_path named, void *context)
{
    const rondo_call *call = replay->call;
    const char *recorded = named.path;
    struct maker *maker = context;
    struct input_file *file = &maker->file;
    uint64_t hash = hash_text(recorded);
    if (call->depth <= maker->outer_depth || !maker->in_mpi_open) {
        maker->in_mpi_open = call->function->errno_param < 0 && has_constant(call, "amode", "MPI_MODE_APPEND");
        maker->outer_depth = call->depth;
    }
    listings_note(replay, named);
    if (call->failed)
        return;
    /* The target of an input's rename has that input's contents. */
    if (role_is(call, "rename") && !named.is_first && find_origin(maker, recorded)) {
        table_remove(replay->arena, &maker->changed, hash);
        leave(file);
        return;
    }
    if (hash != file->recorded || role_is(call, "rename"))
        turn_to(replay, maker, recorded, hash);
    if (!file->is_input || (!file->is_renamed && !survey_is_untouched(replay, file->hash, named.clock)))
        return;
    file->appends |= has_constant(call, "oflags", "O_APPEND");
    int64_t size = first_size(replay, maker);
    if (size > 0 && open_input(replay, file))
        make_extent(replay, file, size - 1, size);
    if (flags_of_call(call, named.is_first) & (PATH_WRITTEN | PATH_REMOVED))
        note_change(replay, maker, named);
    else if (shows_transfer(call) && open_input(replay, file))
        make_extent(replay, file, call->offset, wrapping_add(call->offset, call->bytes));
}

void inputs_make(struct replay *replay, int first, int end)
{
    struct maker *maker = ARENA_NEW(replay->arena, struct maker, 1);
    int rank = replay->rank;
    maker->file.fd = -1;
    links_rewind(replay);
    for (replay->rank = first; replay->rank < end; replay->rank++) {
        for_each_path(replay, make_input, maker);
        leave(&maker->file);
        maker->changed = (struct table){0};
    }
    replay->rank = rank;
}
