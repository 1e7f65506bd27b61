#include "wrap/spool/saver/copy_spool.h"

#include "base/hash_table.h"
#include "base/raw_syscalls.h"
#include "format/spool/journal_snapshot.h"

#include <inttypes.h>
#include <stdio.h>

struct copying {
    int fd;
    enum copy_kind kind;
    size_t items;
    bool has_failed;
};

static void name_copy(const struct spool_head *head, const char *place, bool is_final, char path[PATH_MAX])
{
    (void)snprintf(path, PATH_MAX, "%.*s/%016" PRIx64 ".%016" PRIx64 ".%d.copy", SPOOL_PATH_ROOM, place, head->job.run,
                   head->node, is_final);
}

static void add_item(const char *path, enum spool_entry entry, uint64_t parent, void *data)
{
    struct copying *copying = data;
    struct blob bytes;
    if (copying->has_failed || (entry != ENTRY_JOURNAL && entry != ENTRY_LATE && entry != ENTRY_PROCESS_LOG))
        return;
    int error = journal_snapshot_take(path, &bytes);
    /* Any start of a log is valid, so one that keeps growing does no harm. */
    error = entry == ENTRY_PROCESS_LOG && error == EBUSY ? 0 : error;
    struct blob packed = error == 0 && entry == ENTRY_JOURNAL ? journal_pack(blob_slice(bytes)) : NO_BLOB;
    struct blob stored = packed.data != NULL ? packed : bytes;
    struct copy_item item = {entry, parent, stored.size};
    /* A running job removes the journals that it has merged. */
    if (error != ENOENT) {
        copying->items += entry != ENTRY_PROCESS_LOG;
        copying->has_failed =
            error != 0 || (copying->kind == COPY_INTERIM && !spool_leaves_room(copying->fd, stored.size)) ||
            !raw_write_all(copying->fd, &item, sizeof item) || !raw_write_all(copying->fd, stored.data, stored.size);
    }
    blob_free(packed);
    blob_free(bytes);
}

/* The directories above the trace are the job's, so they are not made again if it has removed them. */
static void make_place(const struct spool_head *head, const char *place)
{
    char path[SPOOL_PATH_ROOM];
    if (mkdir(place, 0700) == 0 || errno != ENOENT || strcmp(place, head->interim_place) != 0)
        return;
    for (const char *slash = place; (slash = strchr(slash + 1, '/')) != NULL;) {
        (void)snprintf(path, sizeof path, "%.*s", (int)(slash - place), place);
        mkdir(path, 0700);
    }
    mkdir(place, 0700);
}

/* In a shared directory, somebody else may have put a link or a directory where the copy is to go. */
static int create(const struct spool_head *head, const char *place, const char *path)
{
    struct stat status;
    make_place(head, place);
    if (lstat(place, &status) != 0 || (status.st_uid != geteuid() && !head->copies_go_to_user_spool))
        return -1;
    unlink(path);
    return raw_open(path, O_WRONLY | O_CREAT | O_EXCL);
}

bool copy_write(const char *spool, const struct spool_head *head, const char *place, enum copy_kind kind)
{
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    struct timespec now;
    name_copy(head, place, kind == COPY_FINAL, path);
    (void)snprintf(temporary, sizeof temporary, "%s.new", path);
    struct copying copying = {*place == '\0' ? -1 : create(head, place, temporary), kind, 0, false};
    if (copying.fd < 0)
        return false;
    clock_gettime(CLOCK_REALTIME, &now);
    struct copy_head first = {
        SPOOL_COPY_MAGIC,   head->layout,     (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
        kind == COPY_FINAL, head->is_written, head->job};
    copying.has_failed = !raw_write_all(copying.fd, &first, sizeof first);
    spool_walk(spool, (struct spool_walk){add_item, &copying});
    bool is_whole = !copying.has_failed && copying.items > 0 && (kind != COPY_INTERIM || fdatasync(copying.fd) == 0);
    if (close(copying.fd) == 0 && is_whole && rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    if (!head->copies_go_to_user_spool)
        rmdir(place);
    return false;
}

void copy_remove_interim(const struct spool_head *head, const char *place)
{
    char path[PATH_MAX];
    name_copy(head, place, false, path);
    if (*place != '\0' && unlink(path) == 0 && !head->copies_go_to_user_spool)
        rmdir(place);
}

/* A journal starts with its count of calls, and the call that is under way. */
static void add_to_digest(const char *path, enum spool_entry entry, uint64_t parent, void *digest)
{
    static uint8_t start[JOURNAL_HEAD_BYTES / 2];
    (void)parent;
    int fd = entry == ENTRY_JOURNAL || entry == ENTRY_LATE ? raw_open(path, O_RDONLY) : -1;
    if (fd < 0)
        return;
    ssize_t size = read(fd, start, sizeof start);
    *(uint64_t *)digest += hash_bytes(start, size < 0 ? 0 : (size_t)size, 0) / 2 + 1;
    close(fd);
}

static void add_size(const char *path, enum spool_entry entry, uint64_t parent, void *bytes)
{
    struct stat status;
    (void)parent;
    if (entry == ENTRY_JOURNAL && stat(path, &status) == 0)
        *(uint64_t *)bytes += (uint64_t)status.st_size;
}

double copy_seconds(const char *spool)
{
    static const double BYTES_PER_SECOND = 200e6;
    uint64_t bytes = 0;
    spool_walk(spool, (struct spool_walk){add_size, &bytes});
    return (double)bytes / BYTES_PER_SECOND;
}

uint64_t copy_digest(const char *spool)
{
    uint64_t digest = 0;
    spool_walk(spool, (struct spool_walk){add_to_digest, &digest});
    return digest;
}
