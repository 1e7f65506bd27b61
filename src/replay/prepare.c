#include "replay/prepare.h"

#include "replay/buffers.h"
#include "replay/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void prepare_root(struct replay *replay)
{
    struct stat status;
    if (realpath(replay->options.directory, replay->root) == NULL || stat(replay->root, &status) != 0)
        replay_fail(replay, "cannot use %s: %s", replay->options.directory, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        replay_fail(replay, "%s is not a directory", replay->options.directory);
    if (strcmp(replay->root, "/") == 0)
        replay_fail(replay, "--dir / would replay onto the job's own files; choose another directory");
}

/* Calls `visit` for each path that a call names. Calls beneath others count too: they show what MPI-IO touched. */
static void for_each_path(struct replay *replay, void (*visit)(struct replay *, size_t param, void *), void *context)
{
    rondo_cursor *cursor = replay_open_cursor(replay);
    while ((replay->call = rondo_cursor_next(cursor)) != NULL) {
        const rondo_call *call = replay->call;
        for (size_t i = 0; call->file != NULL && i < call->function->param_count; i++) {
            if (call->args[i].text == NULL || call->args[i].text[0] == '\0' || call->function->params[i].is_array)
                continue;
            arena_reset(&replay->call_arena);
            visit(replay, i, context);
        }
    }
    replay_close_cursor(replay, cursor);
}

static bool creates(const rondo_call *call, size_t param)
{
    if (call->failed)
        return false;
    if (has_role(call, "rename"))
        return call->args[param].text != call->file;
    return has_role(call, "mkdir") || strcmp(call->function->name, "creat") == 0 ||
           (has_role(call, "open") &&
            (has_constant(call, "oflags", "O_CREAT") || has_constant(call, "amode", "MPI_MODE_CREATE")));
}

static bool changes(const rondo_call *call)
{
    /* A call that found nothing in the job could find something here. */
    if (call->failed && !found_nothing(call))
        return false;
    return has_role(call, "write") || has_role(call, "truncate") || has_role(call, "unlink") ||
           has_role(call, "rename") || has_constant(call, "oflags", "O_TRUNC") ||
           has_constant(call, "amode", "MPI_MODE_DELETE_ON_CLOSE") || strcmp(call->function->name, "creat") == 0;
}

static void survey_path(struct replay *replay, size_t param, void *context)
{
    const rondo_call *call = replay->call;
    uint64_t *last = context;
    uint64_t same_use =
        hash_bytes(call->args[param].text, strlen(call->args[param].text), call->function->index * 2 + call->failed);
    if (same_use == *last && !has_role(call, "open"))
        return;
    *last = same_use;
    const char *path = path_within(replay, call->args[param].text, false);
    if (creates(call, param))
        table_put(&replay->arena, &replay->made, path_hash(path), true);
    struct stat status;
    if (!replay->options.force && changes(call) && syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0)
        replay_fail(replay, "%s exists and would be changed; use an empty directory, or --force", path);
}

void prepare_survey(struct replay *replay)
{
    uint64_t last = 0;
    for_each_path(replay, survey_path, &last);
}

void prepare_share(struct replay *replay)
{
    struct arena *arena = &replay->arena;
    int ranks, count = 0;
    PMPI_Comm_size(replay->comm, &ranks);
    uint64_t *own = ARENA_NEW(arena, uint64_t, replay->made.count);
    const struct table_entry *entries = arena_at(arena, replay->made.entries);
    for (size_t i = 0; replay->made.entries != 0 && i <= replay->made.mask; i++)
        if (entries[i].value != 0)
            own[count++] = entries[i].key;

    int *counts = ARENA_NEW(arena, int, (size_t)ranks), *starts = ARENA_NEW(arena, int, (size_t)ranks), total = 0;
    PMPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, replay->comm);
    for (int rank = 0; rank < ranks; rank++) {
        starts[rank] = total;
        if (__builtin_add_overflow(total, counts[rank], &total))
            replay_fail(replay, "the job creates too many files");
    }
    uint64_t *all = ARENA_NEW(arena, uint64_t, (size_t)total);
    PMPI_Allgatherv(own, count, MPI_UINT64_T, all, counts, starts, MPI_UINT64_T, replay->comm);
    for (int i = 0; i < total; i++)
        table_put(arena, &replay->made, all[i], true);
}

static bool is_made_by_job(struct replay *replay, const char *path)
{
    return table_get(&replay->arena, &replay->made, path_hash(path)) != 0;
}

static bool lies_in_directory_made_by_job(struct replay *replay, char *path)
{
    bool made = false;
    for (char *slash = path + strlen(replay->root); !made && (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        made = is_made_by_job(replay, path);
    }
    return made;
}

struct inputs {
    uint64_t last_path;
    bool is_input;
    int fd;
};

static void close_input(struct inputs *inputs)
{
    if (inputs->fd >= 0)
        syscall(SYS_close, inputs->fd);
    inputs->fd = -1;
}

/* Data that is there already stays: it may be the user's own input. */
static void write_extent(struct replay *replay, int fd, int64_t start, int64_t end)
{
    enum { PIECE = 4 << 20 };
    for (int64_t at = start; at < end;) {
        long hole = syscall(SYS_lseek, fd, at, SEEK_HOLE);
        at = hole > at ? hole : at;
        long data = syscall(SYS_lseek, fd, at, SEEK_DATA);
        int64_t stop =
            (int64_t)smaller(smaller((uint64_t)end, data > at ? (uint64_t)data : UINT64_MAX), (uint64_t)at + PIECE);
        if (at >= stop)
            return;
        long written =
            syscall(SYS_pwrite64, fd, replay_bytes(replay, BUFFER_SENT, (uint64_t)(stop - at)), stop - at, at);
        if (written <= 0)
            replay_fail(replay, "cannot write the input file for %s: %s", replay->call->file, strerror(errno));
        at += written;
    }
}

static void prepare_input(struct replay *replay, size_t param, void *context)
{
    const rondo_call *call = replay->call;
    const char *recorded = call->args[param].text;
    struct inputs *inputs = context;
    if (call->failed)
        return;
    if (hash_bytes(recorded, strlen(recorded), 0) != inputs->last_path) {
        close_input(inputs);
        inputs->last_path = hash_bytes(recorded, strlen(recorded), 0);
        char *path = path_mapped(replay, recorded);
        inputs->is_input = !lies_in_directory_made_by_job(replay, path);
        if (inputs->is_input)
            path_within(replay, recorded, true);
        inputs->is_input &= !is_made_by_job(replay, path);
    }
    if (!inputs->is_input || !has_role(call, "read") || call->offset < 0 || call->bytes <= 0)
        return;
    const char *path = path_mapped(replay, recorded);
    if (inputs->fd < 0)
        inputs->fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_NOFOLLOW, 0644);
    if (inputs->fd >= 0)
        write_extent(replay, inputs->fd, call->offset, wrapping_add(call->offset, call->bytes));
    else if (errno != EACCES) /* a read-only input that the user put there */
        replay_fail(replay, "cannot create %s: %s", path, strerror(errno));
}

void prepare_inputs(struct replay *replay)
{
    struct inputs inputs = {.fd = -1};
    for_each_path(replay, prepare_input, &inputs);
    close_input(&inputs);
}
