#include "wrap/spool.h"

#include "config.h"
#include "wrap/board.h"
#include "wrap/errand.h"
#include "wrap/lineage.h"
#include "wrap/naming.h"
#include "wrap/settings.h"
#include "wrap/system.h"
#include "wrap/tracer.h"

#include <stdio.h>
#include <sys/mman.h>

enum { FILE_NAME_ROOM = 96 };

static struct {
    _Atomic uint32_t generation, journals;
    atomic_bool ready, is_prepared;
    _Atomic uint64_t resident; /* bytes mapped since journals were last let go */
    struct journal_job job;
    uint64_t process, stretch;
    char directory[PATH_MAX - FILE_NAME_ROOM], earlier[PATH_MAX - FILE_NAME_ROOM];
    char created[PATH_MAX]; /* the last directory that this process made */
} spool;

static bool is_users_choice(const char *directory)
{
    char chosen[PATH_MAX];
    return settings.values[SETTING_SPOOL] != NULL && settings_absolute(settings.values[SETTING_SPOOL], chosen) &&
           strcmp(chosen, directory) == 0;
}

/* In a shared directory, somebody else may have put a link or a directory where the spool is to go. */
int spool_prepare(void)
{
    struct stat status;
    if (spool.directory[0] == '\0')
        return ENAMETOOLONG;
    if (syscall(SYS_mkdirat, AT_FDCWD, spool.directory, 0700) == 0)
        memcpy(spool.created, spool.directory, strlen(spool.directory) + 1);
    else if (errno != EEXIST)
        return errno;
    else if (syscall(SYS_newfstatat, AT_FDCWD, spool.directory, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
             status.st_uid != geteuid() && !is_users_choice(spool.directory))
        return EPERM;
    spool.is_prepared = true;
    return 0;
}

#define COPY_TEXT(array, text) (void)snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)

void spool_begin(const char *directory, struct spool_facts facts)
{
    struct journal_job *job = &spool.job;
    spool.ready = spool.is_prepared = false;
    if (strcmp(directory, spool.directory) != 0) {
        memcpy(spool.earlier, spool.directory, strlen(spool.directory) + 1);
        COPY_TEXT(spool.directory, strlen(directory) < sizeof spool.directory ? directory : "");
    }
    job->run = facts.run;
    job->ranks = facts.ranks;
    job->start = facts.start;
    job->has_threads = facts.has_threads;
    job->is_beside = facts.is_beside;
    COPY_TEXT(job->trace, facts.trace);
    COPY_TEXT(job->command, facts.command);
    COPY_TEXT(job->user, naming_user());
    COPY_TEXT(job->id, naming_job_id());
    COPY_TEXT(job->tracer_version, RONDO_VERSION);
    spool.process = facts.process;
    spool.stretch = facts.stretch;
    spool.generation++;
    spool.ready = true;
}

bool spool_is_ready(void)
{
    return spool.ready;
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

/* Gives the stream a copy of its journal to go on in. A file that held only some of its changes would mislead. */
static void freeze(struct spool_file *file, struct arena *arena)
{
    file->is_whole = false;
    arena->extend = NULL;
    journal_label(arena)->is_frozen = true;
    void *copy = system_map(NULL, arena->mapped, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy != NULL && syscall(SYS_mremap, memcpy(copy, arena->base, arena->used), arena->mapped, arena->mapped,
                                MREMAP_MAYMOVE | MREMAP_FIXED, arena->base) != -1)
        return;
    if (copy != NULL)
        munmap(copy, arena->mapped);
    spool_remove(file);
}

struct growth {
    struct spool_file *file;
    struct arena *arena;
    size_t size;
};

/* No descriptor is kept between calls, since the program may close or replace any. */
static int reopen(const struct spool_file *file)
{
    struct stat status;
    int fd = system_open(file->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || (system_stat(fd, "", &status) == 0 && status.st_ino == file->inode))
        return fd;
    system_close(fd);
    errno = ESTALE;
    return -1;
}

static void grow(void *data)
{
    const struct growth *growth = data;
    struct arena *arena = growth->arena;
    int fd = system_allows_file_of(growth->size) ? reopen(growth->file) : -1;
    if (fd >= 0 && allocate(fd, arena->mapped, growth->size) && map(arena, fd, arena->mapped, growth->size)) {
        keep_to_budget(arena, growth->size - arena->mapped);
    } else {
        board->faults.spool_error = errno;
        freeze(growth->file, arena);
    }
    if (fd >= 0)
        system_close(fd);
}

static bool extend(struct arena *arena, size_t size)
{
    struct spool_file *file = arena->owner;
    if (file->is_whole)
        errand_run(grow, &(struct growth){file, arena, size});
    return file->is_whole;
}

/* A file system that cannot map must be found out before the mapping replaces the stream's memory. */
static bool can_map(int fd)
{
    void *trial = system_map(NULL, 1, MAP_SHARED, fd, 0);
    return trial != NULL && munmap(trial, 1) == 0;
}

static void discard(int fd, const char *path)
{
    int error = errno;
    system_close(fd);
    system_unlink(path, 0);
    errno = error;
}

int spool_create(const char *path, size_t size)
{
    enum { ATTEMPTS = 8 };
    int fd = -1;
    /* Another process that shares the directory removes it when it finds it empty. */
    for (int i = 0; i < ATTEMPTS && fd < 0 && system_allows_file_of(size); i++) {
        errno = i > 0 || !spool.is_prepared ? spool_prepare() : 0;
        if (errno != 0 || ((fd = system_open(path, O_RDWR | O_CREAT | O_EXCL)) < 0 && errno != ENOENT))
            return -1;
    }
    if (fd < 0 || (allocate(fd, 0, size) && syscall(SYS_lseek, fd, 0, SEEK_SET) == 0 && can_map(fd)))
        return fd;
    discard(fd, path);
    return -1;
}

/* The label is given last, so that the file is no journal until it is a whole one. */
static bool fill(int fd, struct arena *arena)
{
    struct arena_header header = *arena_header(arena);
    ref place = header.label;
    header.label = 0;
    if (!system_write_all(fd, &header, sizeof header) ||
        !system_write_all(fd, arena->base + sizeof header, arena->used - sizeof header) ||
        !map(arena, fd, 0, arena->mapped))
        return false;
    struct journal_label *label = arena_at(arena, place);
    uint64_t age = clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds;
    label->magic = JOURNAL_MAGIC;
    label->layout = journal_layout();
    label->is_frozen = false;
    label->job = spool.job;
    label->process = (struct journal_process){.number = spool.process,
                                              .stretch = spool.stretch,
                                              .pid = (uint64_t)tracer.pid,
                                              .machine = journal_machine(),
                                              .origin = tracer.origin_nanoseconds,
                                              .start = clock_nanoseconds(CLOCK_REALTIME) - age};
    /* Only a tree's root has to tell which of the others are still running. */
    label->process.birth = spool.job.ranks == 0 && spool.process != 0 ? lineage_birth((uint64_t)tracer.pid) : 0;
    journal_state(arena)->nanoseconds_per_tick = clock_nanoseconds_per_tick();
    IN_ORDER();
    arena_header(arena)->label = place;
    return true;
}

/* An earlier journal goes only once the new one is there. */
static void move_in(void *data)
{
    const struct growth *growth = data;
    struct spool_file *file = growth->file;
    struct arena *arena = growth->arena;
    struct stat status;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%016llx.%llu.%llu.%u", spool.directory, (unsigned long long)spool.job.run,
                   (unsigned long long)spool.process, (unsigned long long)spool.stretch,
                   (unsigned)journal_state(arena)->thread);
    int fd = spool_create(path, arena->mapped);
    bool is_filled = fd >= 0 && system_stat(fd, "", &status) == 0 && fill(fd, arena);
    if (!is_filled)
        board->faults.spool_error = errno;
    if (fd >= 0 && !is_filled)
        discard(fd, path);
    spool_remove(file);
    if (!is_filled)
        return;
    system_close(fd);
    spool.journals++;
    file->exists = file->is_whole = true;
    file->inode = status.st_ino;
    memcpy(file->path, path, strlen(path) + 1);
    arena->owner = file;
    arena->extend = extend;
}

void spool_attach(struct spool_file *file, struct stream *stream)
{
    if (!spool.ready || file->generation == spool.generation)
        return;
    file->generation = spool.generation;
    errand_run(move_in, &(struct growth){file, &stream->arena, 0});
}

/* No journal has a name like it. */
static const char *packed_path(const struct spool_file *file)
{
    static char path[PATH_MAX + 1];
    const char *name = strrchr(file->path, '/') + 1;
    (void)snprintf(path, sizeof path, "%.*s.%s", (int)(name - file->path), file->path, name);
    return path;
}

void spool_pack(const struct spool_file *file, const struct arena *image)
{
    struct bundle packed = journal_pack(image);
    int fd = packed.data == NULL || !system_allows_file_of(packed.size)
                 ? -1
                 : system_open(packed_path(file), O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0 && !system_write_all(fd, packed.data, packed.size))
        discard(fd, packed_path(file));
    else if (fd >= 0)
        system_close(fd);
    bundle_free(packed);
}

void spool_settle_packed(const struct spool_file *file, bool replaces)
{
    if (!replaces || syscall(SYS_renameat2, AT_FDCWD, packed_path(file), AT_FDCWD, file->path, 0) != 0)
        system_unlink(packed_path(file), 0);
}

void spool_remove(struct spool_file *file)
{
    if (file->exists) {
        system_unlink(file->path, 0);
        spool.journals--;
    }
    file->exists = file->is_whole = false;
}

const char *spool_in_use(void)
{
    return spool.journals > 0 ? spool.directory : NULL;
}

static void remove_directory(const char *directory)
{
    if (directory[0] != '\0' && (strcmp(directory, spool.created) == 0 || !is_users_choice(directory)))
        system_unlink(directory, AT_REMOVEDIR);
}

void spool_tidy(void)
{
    remove_directory(spool.earlier);
    spool.earlier[0] = '\0';
    remove_directory(spool.directory);
}

bool spool_was_made_here(void)
{
    return strcmp(spool.directory, spool.created) == 0;
}

void spool_forget(void)
{
    spool.ready = false;
    spool.journals = 0;
}

/* A reader that has died must not hold the job for long. */
void spool_wait_for_reader(struct stream_state *state)
{
    enum { PAUSES = 10000, PAUSE_MICROSECONDS = 100 };
    int error = errno;
    for (int pauses = 0; state->hold != 0 && pauses < PAUSES; pauses++)
        system_pause(PAUSE_MICROSECONDS);
    state->hold = 0;
    errno = error;
}
