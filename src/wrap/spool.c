#include "wrap/spool.h"

#include "wrap/settings.h"
#include "wrap/system.h"
#include "wrap/tracer.h"

#include <stdio.h>
#include <sys/mman.h>

enum { FILE_NAME_ROOM = 96 };

static struct {
    _Atomic uint32_t generation;
    atomic_bool ready;
    uint64_t job, process, stretch;
    _Atomic uint64_t resident; /* bytes mapped since journals were last let go */
    char directory[PATH_MAX - FILE_NAME_ROOM];
    char created[PATH_MAX]; /* the last directory that this process made */
} spool;

static int make_directory(void)
{
    if (syscall(SYS_mkdirat, AT_FDCWD, spool.directory, 0700) != 0)
        return errno == EEXIST ? 0 : errno;
    memcpy(spool.created, spool.directory, strlen(spool.directory) + 1);
    return 0;
}

int spool_begin(const char *directory, uint64_t job, uint64_t process, uint64_t stretch)
{
    spool.ready = false;
    if (strlen(directory) >= sizeof spool.directory)
        return ENAMETOOLONG;
    memcpy(spool.directory, directory, strlen(directory) + 1);
    spool.job = job;
    spool.process = process;
    spool.stretch = stretch;
    spool.generation++;
    int error = make_directory();
    spool.ready = error == 0;
    return error;
}

void spool_suspend(void)
{
    spool.ready = false;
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
    return system_map(arena->base + from, to - from, MAP_SHARED | MAP_FIXED, fd, from) != NULL;
}

/* Past the budget, pages leave the process for the file. Those that recording still needs come back by themselves. */
static void keep_to_budget(struct arena *arena, size_t growth)
{
    if (atomic_fetch_add(&spool.resident, growth) + growth < settings.memory / 2)
        return;
    spool.resident = 0;
    syscall(SYS_madvise, arena->base, arena->mapped, MADV_DONTNEED);
}

/* No descriptor is kept between calls, since the program may close or replace any. */
static bool extend(struct arena *arena, size_t size)
{
    struct spool_file *file = arena->owner;
    int fd = file->exists && system_allows_file_of(size) ? system_open(file->path, O_RDWR | O_NOFOLLOW) : -1;
    bool extended = fd >= 0 && allocate(fd, arena->mapped, size) && map(arena, fd, arena->mapped, size);
    if (fd >= 0)
        system_close(fd);
    if (extended)
        keep_to_budget(arena, size - arena->mapped);
    else
        spool_remove(file);
    return extended;
}

/* A file system that cannot map must be found out before the mapping replaces the stream's memory. */
static bool can_map(int fd)
{
    void *trial = system_map(NULL, 1, MAP_SHARED, fd, 0);
    return trial != NULL && munmap(trial, 1) == 0;
}

int spool_create(const char *path, size_t size)
{
    enum { ATTEMPTS = 3 };
    int fd = -1;
    /* Another job that shares the directory removes it when it finds it empty. */
    for (int i = 0; i < ATTEMPTS && fd < 0 && system_allows_file_of(size); i++)
        if ((fd = system_open(path, O_RDWR | O_CREAT | O_EXCL)) < 0 && (errno != ENOENT || make_directory() != 0))
            return -1;
    if (fd < 0 || (allocate(fd, 0, size) && syscall(SYS_lseek, fd, 0, SEEK_SET) == 0 && can_map(fd)))
        return fd;
    system_close(fd);
    system_unlink(path, 0);
    return -1;
}

void spool_attach(struct spool_file *file, struct stream *stream)
{
    if (!spool.ready || file->generation == spool.generation)
        return;
    file->generation = spool.generation;
    spool_remove(file);
    struct arena *arena = &stream->arena;
    stream->state->rank = spool.process;
    stream->state->process.job = 0;
    stream->state->nanoseconds_per_tick = clock_nanoseconds_per_tick();
    (void)snprintf(file->path, sizeof file->path, "%s/%016llx.%llu.%llu.%u", spool.directory,
                   (unsigned long long)spool.job, (unsigned long long)spool.process, (unsigned long long)spool.stretch,
                   (unsigned)stream->state->thread);
    int fd = spool_create(file->path, arena->mapped);
    if (fd < 0)
        return;
    file->exists = true;
    if (system_write_all(fd, arena->base, arena->used) && map(arena, fd, 0, arena->mapped)) {
        arena->owner = file;
        arena->extend = extend;
        stream->state->process.job = spool.job;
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

void spool_remove_directory(const char *directory, bool is_users)
{
    if (!is_users || strcmp(directory, spool.created) == 0)
        system_unlink(directory, AT_REMOVEDIR);
}
