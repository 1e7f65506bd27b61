#include "format/spool/spool_layout.h"

#include "base/raw_syscalls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/vfs.h>

enum { RUN_DIGITS = 16 };

/* Memory comes first: jobs list and empty the temporary directories, and a full disk would be theirs too. */
const char *const SPOOL_BASES[] = {"/dev/shm", "/tmp", "/var/tmp", NULL};

static bool starts_with_run(const char *name)
{
    return strspn(name, "0123456789abcdef") == RUN_DIGITS && name[RUN_DIGITS] == '.';
}

static enum spool_entry spool_entry_named(const char *name)
{
    static const char LIVE[] = "rondo.";
    if (strncmp(name, LIVE, strlen(LIVE)) == 0 && starts_with_run(name + strlen(LIVE)))
        return strcmp(name + strlen(LIVE) + RUN_DIGITS, SPOOL_SUFFIX) == 0 ? ENTRY_LIVE_SPOOL : ENTRY_OTHER;
    if (!starts_with_run(name))
        return ENTRY_OTHER;
    const char *ending = strrchr(name, '.');
    return name[RUN_DIGITS + strspn(name + RUN_DIGITS, ".0123456789")] == '\0' ? ENTRY_JOURNAL
           : strcmp(ending, ".late") == 0                                      ? ENTRY_LATE
           : strcmp(ending, SPOOL_PROCESS_LOG) == 0                            ? ENTRY_PROCESS_LOG
           : strcmp(ending, ".copy") == 0                                      ? ENTRY_COPY
           : strcmp(ending, ".children") == 0                                  ? ENTRY_CHILDREN
                                                                               : ENTRY_OTHER;
}

static int walk_from(const char *directory, struct spool_walk walk, uint64_t parent)
{
    struct raw_directory listing;
    if (!raw_open_directory(&listing, directory))
        return errno;
    for (const char *name; (name = raw_read_directory(&listing)) != NULL;) {
        char path[PATH_MAX];
        enum spool_entry entry = spool_entry_named(name);
        if (entry == ENTRY_OTHER || snprintf(path, sizeof path, "%s/%s", directory, name) >= PATH_MAX)
            continue;
        walk.visit(path, entry, parent, walk.context);
        if (entry == ENTRY_CHILDREN && parent == 0)
            walk_from(path, walk, 1 + strtoul(name + RUN_DIGITS + 1, NULL, 10) % INT32_MAX);
    }
    return 0;
}

int spool_walk(const char *directory, struct spool_walk walk)
{
    return walk_from(directory, walk, 0);
}

static void count_entry(const char *path, enum spool_entry entry, uint64_t parent, void *counts)
{
    (void)path, (void)parent;
    ((size_t *)counts)[entry]++;
}

size_t spool_count(const char *directory, enum spool_entry entry)
{
    size_t counts[ENTRY_LIVE_SPOOL + 1] = {0};
    spool_walk(directory, (struct spool_walk){count_entry, counts});
    return counts[entry];
}

bool spool_holds_calls(const char *directory)
{
    return spool_count(directory, ENTRY_JOURNAL) > 0 || spool_count(directory, ENTRY_LATE) > 0;
}

static int open_head(const char *directory, int flags)
{
    char path[PATH_MAX + sizeof SPOOL_HEAD];
    (void)snprintf(path, sizeof path, "%s/" SPOOL_HEAD, directory);
    return raw_open(path, flags | O_NOFOLLOW | O_NONBLOCK);
}

bool spool_read_head(const char *directory, struct spool_head *head)
{
    int fd = open_head(directory, O_RDONLY);
    bool is_read = fd >= 0 && syscall(SYS_pread64, fd, head, sizeof *head, 0L) == sizeof *head;
    if (fd >= 0)
        raw_close(fd);
    head->node_spool[SPOOL_PATH_ROOM - 1] = '\0';
    head->final_place[SPOOL_PATH_ROOM - 1] = head->interim_place[SPOOL_PATH_ROOM - 1] = '\0';
    return is_read && head->magic == SPOOL_HEAD_MAGIC && head->layout == journal_layout() &&
           journal_is_valid_job(&head->job);
}

bool spool_read_copy_head(int fd, struct copy_head *head)
{
    return syscall(SYS_pread64, fd, head, sizeof *head, 0L) == sizeof *head && head->magic == SPOOL_COPY_MAGIC &&
           head->layout == journal_layout() && head->time < INT64_MAX && journal_is_valid_job(&head->job);
}

int spool_lock(const char *directory, int operation)
{
    int fd = open_head(directory, O_RDONLY);
    if (fd < 0 || syscall(SYS_flock, fd, operation) == 0)
        return fd;
    int error = errno;
    raw_close(fd);
    errno = error;
    return -1;
}

bool spool_is_running(const char *directory)
{
    int fd = spool_lock(directory, LOCK_EX | LOCK_NB);
    bool is_running = fd < 0 ? errno == EWOULDBLOCK : spool_expects_process(directory);
    if (fd >= 0)
        raw_close(fd);
    return is_running;
}

static void look_at_children(const char *path, enum spool_entry entry, uint64_t parent, void *is_expected)
{
    if (entry == ENTRY_CHILDREN && parent == 0 && !*(bool *)is_expected)
        *(bool *)is_expected = spool_is_running(path);
}

bool spool_expects_process(const char *directory)
{
    struct spool_head head;
    bool is_expected = false;
    if (!spool_read_head(directory, &head))
        return false;
    for (size_t i = 0; i < SPOOL_EXPECTED; i++)
        is_expected |= head.expected[i] > 0 && process_start_time((uint64_t)head.expected[i]) != 0;
    if (head.job.ranks > 0 && !head.is_for_rank)
        spool_walk(directory, (struct spool_walk){look_at_children, &is_expected});
    return is_expected;
}

static void remove_children(const char *link)
{
    char target[PATH_MAX];
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, target, sizeof target - 1);
    target[length < 0 ? 0 : length] = '\0';
    raw_unlink(link, 0);
    if (target[0] == '/' && spool_entry_named(strrchr(target, '/') + 1) == ENTRY_LIVE_SPOOL)
        spool_remove_directory(target);
}

void spool_remove_directory(const char *directory)
{
    struct raw_directory listing;
    if (!raw_open_directory(&listing, directory))
        return;
    for (const char *name; (name = raw_read_directory(&listing)) != NULL;) {
        char path[PATH_MAX + NAME_MAX + 1];
        (void)snprintf(path, sizeof path, "%s/%s", directory, name);
        if (spool_entry_named(name) == ENTRY_CHILDREN)
            remove_children(path);
        else
            raw_unlink(path, 0);
    }
    raw_unlink(directory, AT_REMOVEDIR);
}

void spool_remove_whole(const char *directory, const struct spool_head *head)
{
    char base[PATH_MAX];
    spool_remove_directory(directory);
    (void)snprintf(base, sizeof base, "%.*s", (int)(strrchr(directory, '/') - directory), directory);
    if (head->made_base)
        raw_unlink(base, AT_REMOVEDIR);
}

void spool_interim_root(const char *state_home, const char *home, char root[SPOOL_PATH_ROOM])
{
    bool has_state = state_home != NULL && *state_home == '/';
    if ((!has_state && (home == NULL || *home != '/')) ||
        snprintf(root, SPOOL_PATH_ROOM, "%s%s/rondo", has_state ? state_home : home,
                 has_state ? "" : "/.local/state") >= SPOOL_PATH_ROOM)
        root[0] = '\0';
}

bool spool_leaves_room(int fd, size_t size)
{
    enum { LEAST_RESERVE = 32 << 20, MOST_RESERVE = 1 << 30, RESERVED_PART = 10, RESERVED_FILES = 1024 };
    struct statfs system;
    if (syscall(SYS_fstatfs, fd, &system) != 0 || system.f_blocks == 0)
        return true;
    uint64_t block = (uint64_t)system.f_bsize, part = system.f_blocks * block / RESERVED_PART;
    if (system.f_bavail * block >= size + smaller(larger(part, LEAST_RESERVE), MOST_RESERVE) &&
        (system.f_files == 0 || system.f_ffree >= RESERVED_FILES))
        return true;
    errno = ENOSPC;
    return false;
}

uint64_t process_start_time(uint64_t pid)
{
    enum { THREADS_FIELD = 20, START_FIELD = 22 };
    char path[64], line[1024];
    /* QEMU's user mode makes up a process's own /proc/PID/stat, with another start time than other processes read. */
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/task/%" PRIu64 "/stat", pid, pid);
    raw_read_text(path, line, sizeof line);
    const char *at = strrchr(line, ')');
    if (at == NULL)
        return syscall(SYS_kill, pid, 0) == 0 || errno != ESRCH;
    bool is_zombie = at[2] == 'Z' || at[2] == 'X';
    for (int field = 3; field <= START_FIELD && (at = strchr(at + 1, ' ')) != NULL; field++)
        is_zombie &= field != THREADS_FIELD || strtol(at, NULL, 10) <= 1;
    return is_zombie ? 0 : at == NULL ? 1 : 1 + strtoull(at, NULL, 10);
}
