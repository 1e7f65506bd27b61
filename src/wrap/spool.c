#include "wrap/spool.h"

#include "wrap/system.h"
#include "wrap/tracer.h"

#include <stdio.h>
#include <sys/mman.h>

enum { FILE_NAME_ROOM = 64 };

static struct {
    atomic_bool ready;
    bool created;
    int rank;
    uint64_t job;
    char directory[PATH_MAX - FILE_NAME_ROOM];
} spool;

int spool_begin(const char *directory, uint64_t job, int rank)
{
    if (strlen(directory) >= sizeof spool.directory)
        return ENAMETOOLONG;
    memcpy(spool.directory, directory, strlen(directory) + 1);
    spool.created = syscall(SYS_mkdirat, AT_FDCWD, directory, 0700) == 0;
    if (!spool.created && errno != EEXIST)
        return errno;
    spool.job = job;
    spool.rank = rank;
    spool.ready = true;
    return 0;
}

/* The blocks must exist before they are mapped: touching a hole on a full disk raises SIGBUS. */
static bool allocate(int fd, size_t from, size_t to)
{
    static const char ZEROS[4096];
    if (syscall(SYS_fallocate, fd, 0, from, to - from) == 0)
        return true;
    if (errno != EOPNOTSUPP || syscall(SYS_lseek, fd, from, SEEK_SET) < 0)
        return false;
    for (; from < to; from += sizeof ZEROS)
        if (!system_write_all(fd, ZEROS, sizeof ZEROS))
            return false;
    return true;
}

static bool map(struct arena *arena, int fd, size_t from, size_t to)
{
    return mmap(arena->base + from, to - from, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)from) !=
           MAP_FAILED;
}

/* No descriptor is kept between calls, since the program may close or replace any. */
static bool extend(struct arena *arena, size_t size)
{
    struct spool_file *file = arena->owner;
    int fd = file->exists && system_allows_file_of(size) ? system_open(file->path, O_RDWR | O_NOFOLLOW) : -1;
    bool extended = fd >= 0 && allocate(fd, arena->mapped, size) && map(arena, fd, arena->mapped, size);
    if (fd >= 0)
        system_close(fd);
    if (!extended)
        spool_remove(file);
    return extended;
}

/* A file system that cannot map must be found out before the mapping replaces the stream's memory. */
static bool can_map(int fd)
{
    void *trial = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return trial != MAP_FAILED && munmap(trial, 1) == 0;
}

void spool_attach(struct spool_file *file, struct stream *stream)
{
    if (file->tried || !spool.ready)
        return;
    file->tried = true;
    struct arena *arena = &stream->arena;
    stream->state->rank = (uint64_t)spool.rank;
    stream->state->nanoseconds_per_tick = clock_nanoseconds_per_tick();
    (void)snprintf(file->path, sizeof file->path, "%s/%016llx.%d.%u", spool.directory, (unsigned long long)spool.job,
                   spool.rank, (unsigned)stream->state->thread);
    int fd = system_allows_file_of(arena->mapped) ? system_open(file->path, O_RDWR | O_CREAT | O_EXCL) : -1;
    if (fd < 0)
        return;
    file->exists = true;
    if (system_write_all(fd, arena->base, arena->mapped) && can_map(fd) && map(arena, fd, 0, arena->mapped)) {
        arena->owner = file;
        arena->extend = extend;
    } else {
        spool_remove(file);
    }
    system_close(fd);
}

void spool_remove(struct spool_file *file)
{
    if (file->exists)
        system_unlink(file->path, 0);
    file->exists = false;
}

void spool_end(bool even_if_found)
{
    if (spool.ready && (spool.created || even_if_found))
        system_unlink(spool.directory, AT_REMOVEDIR);
}
