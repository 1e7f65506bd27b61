#include "wrap/spool/trace_append.h"

#include "base/hash_table.h"
#include "base/raw_syscalls.h"
#include "format/spool/spool_layout.h"
#include "wrap/core/tracer.h"

#include <inttypes.h>
#include <stdio.h>

struct target {
    const struct output *trace;
    char directory[SPOOL_PATH_ROOM];
    char prefix[32]; /* of this job's files in the directory */
    char path[PATH_MAX];
    int fd;
    size_t size;
    bool is_sound, removes;
};

static void put(struct target *target, const void *data, size_t size)
{
    target->size += size;
    target->is_sound =
        target->is_sound && file_size_limit_allows(target->size) && raw_write_all(target->fd, data, size);
}

static void put_file(struct target *target, int fd)
{
    uint8_t piece[64 << 10];
    long size = 1;
    while (target->is_sound && (size = syscall(SYS_read, fd, piece, sizeof piece)) > 0)
        put(target, piece, (size_t)size);
    target->is_sound &= size == 0;
}

static bool is_waiting(const struct target *target, const char *path, enum spool_entry entry)
{
    return entry == ENTRY_LATE && strncmp(strrchr(path, '/') + 1, target->prefix, strlen(target->prefix)) == 0;
}

/* A file that another node left is removed before the lock is released, or the next holder would add it again. */
static void put_late_file(const char *path, enum spool_entry entry, uint64_t parent, void *data)
{
    struct target *target = data;
    (void)parent;
    if (target->removes ? !is_waiting(target, path, entry) : entry != ENTRY_LATE)
        return;
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW);
    target->is_sound &= fd >= 0;
    if (fd < 0)
        return;
    put_file(target, fd);
    raw_close(fd);
    if (target->removes && target->is_sound)
        raw_unlink(path, 0);
}

static void put_sections(struct target *target, struct appended_sections sections)
{
    put(target, sections.first.data, sections.first.size);
    target->removes = false;
    if (sections.spool != NULL)
        spool_walk(sections.spool, (struct spool_walk){put_late_file, target});
    put(target, sections.last.data, sections.last.size);
}

/* Another node removes the directory when it finds it empty. */
static bool create(struct target *target, uint64_t number)
{
    enum { ATTEMPTS = 8 };
    struct stat status;
    (void)snprintf(target->path, sizeof target->path, "%s/%s%016" PRIx64 ".new", target->directory, target->prefix,
                   number);
    target->size = 0;
    target->fd = -1;
    errno = ENOENT;
    for (int attempt = 0; target->fd < 0 && errno == ENOENT && attempt < ATTEMPTS; attempt++) {
        syscall(SYS_mkdirat, AT_FDCWD, target->directory, 0700);
        if (syscall(SYS_newfstatat, AT_FDCWD, target->directory, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        errno = EPERM;
        if (status.st_uid == geteuid())
            target->fd = raw_open(target->path, O_WRONLY | O_CREAT | O_EXCL);
    }
    return target->is_sound = target->fd >= 0;
}

static bool finish(struct target *target, const char *path)
{
    int error = errno;
    bool is_closed = raw_close(target->fd) == 0;
    if (target->is_sound && is_closed && raw_rename(target->path, path))
        return true;
    error = target->is_sound ? errno : error;
    raw_unlink(target->path, 0);
    errno = error;
    return false;
}

static bool replace_trace(struct target *target, struct appended_sections sections)
{
    struct stat status;
    int fd = output_open(target->trace);
    target->is_sound = fd >= 0 && raw_stat(fd, "", &status) == 0;
    if (target->is_sound) {
        syscall(SYS_fchmod, target->fd, status.st_mode & 0777);
        put_file(target, fd);
    }
    if (fd >= 0)
        raw_close(fd);
    put_sections(target, sections);
    target->removes = true;
    spool_walk(target->directory, (struct spool_walk){put_late_file, target});
    return finish(target, target->trace->path);
}

static bool leave_for_holder(struct target *target, struct appended_sections sections)
{
    char path[PATH_MAX];
    uint64_t number = hash_pair(clock_nanoseconds(CLOCK_REALTIME), (uint64_t)tracer.pid ^ journal_machine()) | 1;
    (void)snprintf(path, sizeof path, "%s/%s%016" PRIx64 ".late", target->directory, target->prefix, number);
    if (!create(target, number))
        return false;
    put_sections(target, sections);
    return finish(target, path);
}

static void count_waiting(const char *path, enum spool_entry entry, uint64_t parent, void *data)
{
    struct target *target = data;
    (void)parent;
    target->size += is_waiting(target, path, entry);
}

static bool has_waiting(struct target *target)
{
    target->size = 0;
    spool_walk(target->directory, (struct spool_walk){count_waiting, target});
    return target->size > 0;
}

bool trace_append(const struct output *trace, struct appended_sections sections)
{
    enum { LOCK = 0 };
    struct target target = {.trace = trace};
    struct stat status;
    if (raw_stat(AT_FDCWD, trace->path, &status) != 0 || !S_ISREG(status.st_mode))
        return syscall(SYS_faccessat, AT_FDCWD, trace->path, F_OK) == 0; /* a device takes nothing more */
    errno = ENAMETOOLONG;
    if (snprintf(target.directory, sizeof target.directory, "%s" SPOOL_SUFFIX, trace->path) >= SPOOL_PATH_ROOM)
        return false;
    (void)snprintf(target.prefix, sizeof target.prefix, "%016" PRIx64 ".", trace->run);
    bool is_added = create(&target, LOCK) ? replace_trace(&target, sections)
                                          : errno == EEXIST && leave_for_holder(&target, sections);
    int error = errno;
    /* A holder looks again after releasing the lock, and a node that left a file tries again, so no file is missed. */
    while (is_added && has_waiting(&target) && create(&target, LOCK) &&
           replace_trace(&target, (struct appended_sections){.spool = NULL}))
        continue;
    raw_unlink(target.directory, AT_REMOVEDIR);
    errno = error;
    return is_added;
}
