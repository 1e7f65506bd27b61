#include "wrap/spool/journal_file.h"

#include "base/raw_syscalls.h"
#include "wrap/core/private_io.h"
#include "wrap/core/settings.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"

#include <stdio.h>

/* A longer journal has few zeros, so packing would gain little. */
enum { LARGEST_PACKED = 1 << 20 };

static struct {
    _Atomic uint32_t generation, journals;
    atomic_bool ready;
    _Atomic uint64_t resident; /* bytes mapped since pages were last released */
    const struct live_spool *live;
    uint64_t process, stretch;
} spool;

void journal_files_begin(const struct live_spool *live, uint64_t process, uint64_t stretch)
{
    spool.ready = false;
    spool.live = live;
    spool.process = process;
    spool.stretch = stretch;
    spool.generation++;
    spool.ready = live->membership != NULL;
}

bool journal_files_are_ready(void)
{
    return spool.ready;
}

void journal_files_suspend(void)
{
    spool.ready = false;
}

static bool map(struct arena *arena, int fd, size_t from, size_t to)
{
    return raw_mmap(arena->base + from, to - from, MAP_SHARED | MAP_FIXED, fd, from) != NULL;
}

/* Past the RONDO_MEMORY budget, this releases the journal's pages. Those that recording needs are faulted back in. */
static void keep_to_budget(struct arena *arena, size_t growth)
{
    if (atomic_fetch_add(&spool.resident, growth) + growth < settings.memory / 2)
        return;
    spool.resident = 0;
    syscall(SYS_madvise, arena->base, arena->mapped, MADV_DONTNEED);
}

/* Moves the stream to a private copy of its journal. A file that got only some of the later changes would mislead. */
static void freeze(struct journal_file *file, struct arena *arena)
{
    file->is_whole = false;
    arena->extend = NULL;
    journal_label(arena)->is_frozen = true;
    void *copy = raw_mmap(NULL, arena->mapped, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy != NULL && syscall(SYS_mremap, memcpy(copy, arena->base, arena->used), arena->mapped, arena->mapped,
                                MREMAP_MAYMOVE | MREMAP_FIXED, arena->base) != -1)
        return;
    if (copy != NULL)
        raw_munmap(copy, arena->mapped);
    journal_file_remove(file);
}

struct growth {
    struct journal_file *file;
    struct arena *arena;
    size_t size;
};

/* No descriptor is kept between calls, since the program may close or replace any. */
static int reopen(const struct journal_file *file)
{
    struct stat status;
    int fd = raw_open(file->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || (raw_stat(fd, "", &status) == 0 && status.st_ino == file->inode))
        return fd;
    raw_close(fd);
    errno = ESTALE;
    return -1;
}

static void grow(void *data)
{
    const struct growth *growth = data;
    struct arena *arena = growth->arena;
    int fd = reopen(growth->file);
    if (fd >= 0 && live_allocate(fd, arena->mapped, growth->size) && map(arena, fd, arena->mapped, growth->size)) {
        keep_to_budget(arena, growth->size - arena->mapped);
    } else {
        shared_state->faults.spool_error = errno;
        freeze(growth->file, arena);
    }
    if (fd >= 0)
        raw_close(fd);
}

static void extend(struct arena *arena, size_t size)
{
    struct journal_file *file = arena->owner;
    if (file->is_whole)
        private_io_run(grow, &(struct growth){file, arena, size});
}

/* The label is linked in last, so that readers do not take the file for a journal until it is complete. */
static bool fill(int fd, struct arena *arena)
{
    struct arena_header header = *arena_header(arena);
    ref place = header.label;
    header.label = 0;
    if (!raw_write_all(fd, &header, sizeof header) ||
        !raw_write_all(fd, arena->base + sizeof header, arena->used - sizeof header) ||
        !map(arena, fd, 0, arena->mapped))
        return false;
    struct journal_label *label = arena_at(arena, place);
    uint64_t age = clock_nanoseconds(CLOCK_MONOTONIC) - tracer.origin_nanoseconds;
    label->magic = JOURNAL_MAGIC;
    label->layout = journal_layout();
    label->is_frozen = false;
    label->job = spool.live->state->head.job;
    label->process = (struct journal_process){.number = spool.process,
                                              .stretch = spool.stretch,
                                              .pid = (uint64_t)tracer.pid,
                                              .machine = journal_machine(),
                                              .origin = tracer.origin_nanoseconds,
                                              .start = clock_nanoseconds(CLOCK_REALTIME) - age};
    /* Only a tree's root has to tell which of the others are still running. */
    label->process.birth = label->job.ranks == 0 && spool.process != 0 ? process_start_time((uint64_t)tracer.pid) : 0;
    journal_state(arena)->nanoseconds_per_tick = clock_nanoseconds_per_tick();
    IN_ORDER();
    arena_header(arena)->label = place;
    return true;
}

/* An earlier journal is removed only once the new one exists. */
static void move_in(void *data)
{
    const struct growth *growth = data;
    struct journal_file *file = growth->file;
    struct arena *arena = growth->arena;
    struct stat status;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%016llx.%llu.%llu.%u", spool.live->path,
                   (unsigned long long)spool.live->state->head.job.run, (unsigned long long)spool.process,
                   (unsigned long long)spool.stretch, (unsigned)journal_state(arena)->thread);
    int fd = live_create_file(path, arena->mapped);
    bool is_filled = fd >= 0 && raw_stat(fd, "", &status) == 0 && fill(fd, arena);
    if (!is_filled)
        shared_state->faults.spool_error = errno;
    if (fd >= 0 && !is_filled)
        raw_close_and_unlink(fd, path);
    journal_file_remove(file);
    if (!is_filled)
        return;
    raw_close(fd);
    spool.journals++;
    file->exists = file->is_whole = true;
    file->inode = status.st_ino;
    memcpy(file->path, path, strlen(path) + 1);
    arena->owner = file;
    arena->extend = extend;
}

void journal_file_attach(struct journal_file *file, struct stream *stream)
{
    if (!spool.ready || file->generation == spool.generation)
        return;
    file->generation = spool.generation;
    private_io_run(move_in, &(struct growth){file, &stream->arena, 0});
}

void journal_file_pack(const struct journal_file *file, const struct arena *image)
{
    char path[PATH_MAX + 8];
    (void)snprintf(path, sizeof path, "%s.new", file->path);
    struct blob packed =
        image->mapped > LARGEST_PACKED
            ? NO_BLOB
            : journal_pack((struct slice){(uint8_t *)image->base, larger(image->used, JOURNAL_HEAD_BYTES)});
    int fd = packed.data == NULL ? -1 : live_create_file(path, packed.size);
    if (fd >= 0 && raw_write_all(fd, packed.data, packed.size) && raw_rename(path, file->path))
        raw_close(fd);
    else if (fd >= 0)
        raw_close_and_unlink(fd, path);
    blob_free(packed);
}

void journal_file_remove(struct journal_file *file)
{
    if (file->exists) {
        raw_unlink(file->path, 0);
        spool.journals--;
    }
    file->exists = file->is_whole = false;
}

const char *spool_in_use(void)
{
    static char name[PATH_MAX + sizeof SPOOL_SUFFIX];
    if (spool.journals == 0)
        return NULL;
    (void)snprintf(name, sizeof name, "%s" SPOOL_SUFFIX, spool.live->state->head.job.trace);
    return name;
}

void journal_files_forget(void)
{
    spool.ready = false;
    spool.journals = 0;
}

/* A reader that has died must not hold the job for long. */
void journal_file_wait_for_reader(struct stream_state *state)
{
    enum { PAUSES = 10000, PAUSE_MICROSECONDS = 100 };
    int error = errno;
    for (int pauses = 0; state->hold != 0 && pauses < PAUSES; pauses++)
        raw_usleep(PAUSE_MICROSECONDS);
    state->hold = 0;
    errno = error;
}
