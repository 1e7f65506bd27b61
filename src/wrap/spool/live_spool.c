#include "wrap/spool/live_spool.h"

#include "base/launcher.h"
#include "base/raw_syscalls.h"
#include "config.h"
#include "wrap/core/environment.h"
#include "wrap/core/settings.h"
#include "wrap/core/trace_naming.h"
#include "wrap/core/tracer.h"
#include "wrap/process/shared_state.h"
#include "wrap/spool/saver_start.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/vfs.h>

#define COPY_TEXT(array, text) (void)snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)

bool live_allocate(int fd, size_t from, size_t to)
{
    return file_size_limit_allows(to) && spool_leaves_room(fd, to - from) &&
           syscall(SYS_fallocate, fd, 0, from, to - from) == 0;
}

int live_create_file(const char *path, size_t size)
{
    int fd = raw_open(path, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0 || live_allocate(fd, 0, size))
        return fd;
    raw_close_and_unlink(fd, path);
    return -1;
}

/* Returns the free bytes if journals can be mapped there, and else 0. A network file system may answer a store with
 * SIGBUS. So may one that copies on write, such as ZFS or Btrfs, when it is full. */
static uint64_t room_for_journals(const char *directory)
{
    struct statfs system;
    if (syscall(SYS_statfs, directory, &system) != 0)
        return 0;
    bool is_local = system.f_type == TMPFS_MAGIC || system.f_type == EXT4_SUPER_MAGIC ||
                    system.f_type == XFS_SUPER_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC;
    return !is_local ? 0 : system.f_blocks == 0 ? UINT64_MAX : 1 + system.f_bavail * (uint64_t)system.f_bsize;
}

static bool find_choice(char path[PATH_MAX])
{
    return settings.values[SETTING_SPOOL] != NULL && settings_absolute(settings.values[SETTING_SPOOL], path) &&
           strlen(path) < SPOOL_PATH_ROOM;
}

bool live_choice_is_local(void)
{
    char path[PATH_MAX];
    if (!find_choice(path))
        return false;
    /* A directory that does not exist yet will be on the file system of its parent. */
    while (syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != 0 && strlen(path) > 1) {
        char *slash = strrchr(path, '/');
        slash[slash == path] = '\0';
    }
    return room_for_journals(path) > 0;
}

static int open_head(const char *spool, int flags)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s/" SPOOL_HEAD, SPOOL_PATH_ROOM, spool);
    return raw_open(path, O_RDWR | O_NOFOLLOW | flags);
}

static bool is_own_directory(const char *path)
{
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* Whoever has the exclusive lock may be removing the spool, or may have been stopped. */
static void *become_member(int fd)
{
    enum { ATTEMPTS = 10000, PAUSE_MICROSECONDS = 100 };
    struct stat status;
    for (int attempt = 0; syscall(SYS_flock, fd, LOCK_SH | LOCK_NB) != 0; attempt++) {
        if (errno != EWOULDBLOCK || attempt == ATTEMPTS)
            return NULL;
        raw_usleep(PAUSE_MICROSECONDS);
    }
    errno = ENOENT;
    return raw_stat(fd, "", &status) == 0 && status.st_nlink > 0 ? raw_mmap(NULL, 1, MAP_SHARED, fd, 0) : NULL;
}

void live_forget(struct live_spool *live)
{
    if (live->membership != NULL)
        raw_munmap(live->membership, 1);
    live->membership = NULL;
}

/* The state is mapped through a descriptor of its own, so that it can outlast the lock. Other threads use it as
 * soon as they see the membership. */
static bool map_head(struct live_spool *live, bool creates)
{
    struct stat status;
    struct live_state *state = NULL;
    int fd = is_own_directory(live->path) ? open_head(live->path, creates ? O_CREAT : 0) : -1;
    void *membership = fd >= 0 ? become_member(fd) : NULL;
    if (fd >= 0)
        raw_close(fd);
    fd = membership != NULL ? open_head(live->path, 0) : -1;
    if (fd >= 0 && (creates ? live_allocate(fd, 0, sizeof *live->state)
                            : raw_stat(fd, "", &status) == 0 && status.st_size == sizeof *live->state))
        state = raw_mmap(NULL, sizeof *live->state, MAP_SHARED, fd, 0);
    if (fd >= 0)
        raw_close(fd);
    if (state == NULL && membership != NULL)
        raw_munmap(membership, 1);
    if (state == NULL)
        return false;
    live->state = state;
    live->membership = membership;
    return true;
}

static void name_places(struct spool_head *head, const char *trace, const char *choice)
{
    char root[SPOOL_PATH_ROOM];
    const char *slash = strrchr(trace, '/');
    spool_interim_root(environment_get(environ, "XDG_STATE_HOME"), environment_get(environ, "HOME"), root);
    if (choice != NULL || root[0] == '\0' || slash == NULL ||
        snprintf(head->interim_place, SPOOL_PATH_ROOM, "%s%s", root, slash) >= SPOOL_PATH_ROOM)
        COPY_TEXT(head->interim_place, choice != NULL ? choice : "");
    if (choice != NULL || slash == NULL ||
        snprintf(head->final_place, SPOOL_PATH_ROOM, "%s" SPOOL_SUFFIX, trace) >= SPOOL_PATH_ROOM)
        COPY_TEXT(head->final_place, choice != NULL ? choice : "");
    head->copies_go_to_user_spool = choice != NULL;
    COPY_TEXT(head->job.trace, trace);
}

void live_rename_trace(const struct live_spool *live, const char *trace)
{
    struct spool_head *head = live->membership != NULL ? &live->state->head : NULL;
    if (head != NULL && head->copies_go_to_user_spool)
        COPY_TEXT(head->job.trace, trace);
    else if (head != NULL && strcmp(head->job.trace, trace) != 0)
        name_places(head, trace, NULL);
}

static void fill_in(const struct live_spool *live, const struct live_facts *facts, uint64_t node)
{
    enum { FIRST_COPY = 1, FIRST_COPY_BEFORE_MPI = 60 };
    struct spool_head *head = &live->state->head;
    struct journal_job *job = &head->job;
    char choice[PATH_MAX];
    head->layout = journal_layout();
    head->node = node;
    /* Until it starts MPI each rank has a spool of its own, and a wide job must not make a copy for each. */
    head->first_copy = facts->ranks == 0 && environment_launched_rank() > 0 ? FIRST_COPY_BEFORE_MPI : FIRST_COPY;
    head->is_for_rank = facts->is_for_rank;
    job->run = facts->run;
    job->ranks = facts->ranks;
    job->start = facts->start;
    job->has_threads = facts->has_threads;
    job->is_beside = facts->is_beside;
    job->lineage = facts->lineage;
    job->uid = 1 + (uint64_t)getuid();
    COPY_TEXT(job->command, facts->command);
    COPY_TEXT(job->user, naming_user());
    COPY_TEXT(job->id, launcher_job_id());
    COPY_TEXT(job->tracer_version, RONDO_VERSION);
    name_places(head, facts->trace, !facts->may_use_choice && find_choice(choice) ? choice : NULL);
    head->magic = SPOOL_HEAD_MAGIC;
    if (!head->is_for_rank)
        shared_state->faults.saver_error = saver_start(live->path);
}

static void await_head(const struct spool_head *head)
{
    enum { ATTEMPTS = 50000, PAUSE_MICROSECONDS = 100 };
    for (int attempt = 0; head->magic == 0 && attempt < ATTEMPTS; attempt++)
        raw_usleep(PAUSE_MICROSECONDS);
}

/* Returns an errno. */
static int create_in(struct live_spool *live, const char *base, const struct live_facts *facts, bool is_in_user_spool)
{
    uint64_t node = hash_pair(facts->run, journal_machine());
    if (snprintf(live->path, sizeof live->path, "%s/rondo.%016" PRIx64 SPOOL_SUFFIX, base, node) >= SPOOL_PATH_ROOM)
        return ENAMETOOLONG;
    bool made_base = is_in_user_spool && syscall(SYS_mkdirat, AT_FDCWD, base, 0700) == 0;
    bool is_new = syscall(SYS_mkdirat, AT_FDCWD, live->path, 0700) == 0;
    if ((!is_new && errno != EEXIST) || !map_head(live, true)) {
        int error = errno;
        if (is_new && !spool_is_running(live->path))
            spool_remove_directory(live->path);
        return error;
    }
    if (made_base)
        live->state->head.made_base = true;
    if (!atomic_exchange(&live->state->is_claimed, true)) {
        live->state->head.is_in_user_spool = is_in_user_spool;
        fill_in(live, facts, node);
    }
    await_head(&live->state->head);
    return 0;
}

int live_create(struct live_spool *live, const struct live_facts *facts)
{
    /* A container's /dev/shm is small, and MPI needs it. */
    static const uint64_t WANTED_ROOM[] = {256 << 20, 1};
    char choice[PATH_MAX];
    int error = ENODEV;
    if (facts->may_use_choice && live_choice_is_local() && find_choice(choice)) {
        if ((error = create_in(live, choice, facts, true)) == 0)
            return 0;
        if (!facts->is_for_rank && (facts->ranks == 0 ? environment_launched_rank() < 0 : facts->is_first))
            warn_of_unusable_spool(error);
    }
    for (size_t i = 0; i < COUNT_OF(WANTED_ROOM); i++)
        for (const char *const *base = SPOOL_BASES; *base != NULL; base++)
            if (room_for_journals(*base) >= WANTED_ROOM[i] && (error = create_in(live, *base, facts, false)) == 0)
                return 0;
    return error;
}

bool live_join(struct live_spool *live, const char *path)
{
    COPY_TEXT(live->path, path);
    if (!map_head(live, false))
        return false;
    int32_t pid = (int32_t)tracer.pid;
    atomic_compare_exchange_strong(&live->state->head.expected[pid % SPOOL_EXPECTED], &pid, 0);
    return true;
}

void live_expect(const struct live_spool *live, long pid)
{
    if (live->membership != NULL && pid > 0)
        live->state->head.expected[pid % SPOOL_EXPECTED] = (int32_t)pid;
}

/* A running saver holds a lock on the directory. The wait of 20 s is shorter than Slurm's usual grace period. */
void live_await_copy(const struct live_spool *live)
{
    enum { PAUSES = 20000, PAUSE_MICROSECONDS = 1000 };
    int fd =
        live->membership == NULL || !spool_holds_calls(live->path) ? -1 : raw_open(live->path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    struct spool_head *head = &live->state->head;
    uint32_t request = ++head->copies_asked;
    for (int pause = 0;
         pause < PAUSES && head->copies_given < request && syscall(SYS_flock, fd, LOCK_SH | LOCK_NB) != 0; pause++)
        raw_usleep(PAUSE_MICROSECONDS);
    raw_close(fd);
}

/* The saver may get the lock first, and then does the same. */
void live_leave(struct live_spool *live)
{
    if (live->membership == NULL)
        return;
    live_forget(live);
    int fd = spool_lock(live->path, LOCK_EX | LOCK_NB);
    if (fd >= 0 && !spool_holds_calls(live->path) && !spool_expects_process(live->path)) {
        live->state->head.is_discarded = true;
        spool_remove_whole(live->path, &live->state->head);
    }
    if (fd >= 0)
        raw_close(fd);
}
