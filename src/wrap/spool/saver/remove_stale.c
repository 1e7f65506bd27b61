#include "wrap/spool/saver/remove_stale.h"

#include "base/raw_syscalls.h"
#include "wrap/spool/saver/copy_spool.h"

#include <stdio.h>
#include <sys/file.h>

enum { DAY = 24 * 3600, LIVE_SPOOL_DAYS = 7, COPY_DAYS = 30 };

static bool is_older(const struct stat *status, time_t days)
{
    return time(NULL) - status->st_mtime > days * DAY;
}

/* A later job may be using the dead job's directory, so the copy goes to the interim place and not beside the trace. */
static bool has_been_moved(const char *spool)
{
    static struct spool_head head;
    if (!spool_read_head(spool, &head) || head.is_for_rank)
        return false;
    if (!spool_holds_calls(spool))
        return true;
    if (head.is_in_user_spool || !copy_write(spool, &head, head.interim_place, COPY_FINAL))
        return false;
    copy_remove_interim(&head, head.interim_place);
    return true;
}

/* A saver locks its directory. A head is filled in only by a process that has locked it. */
static void remove_stale_live_spool(const char *path, enum spool_entry entry, uint64_t parent, void *unused)
{
    struct stat status;
    (void)parent, (void)unused;
    int directory = entry == ENTRY_LIVE_SPOOL ? raw_open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW) : -1;
    if (directory < 0)
        return;
    if (fstat(directory, &status) == 0 && status.st_uid == geteuid() && flock(directory, LOCK_EX | LOCK_NB) == 0) {
        int head = spool_lock(path, LOCK_EX | LOCK_NB);
        if ((head >= 0 || errno == ENOENT) && !spool_expects_process(path) &&
            ((head >= 0 && has_been_moved(path)) || is_older(&status, LIVE_SPOOL_DAYS)))
            spool_remove_directory(path);
        if (head >= 0)
            close(head);
    }
    close(directory);
}

void remove_stale_live_spools(const char *base)
{
    spool_walk(base, (struct spool_walk){remove_stale_live_spool, NULL});
}

void remove_stale_interim_copies(const char *root)
{
    struct raw_directory listing;
    if (!raw_open_directory(&listing, root))
        return;
    for (const char *name; (name = raw_read_directory(&listing)) != NULL;) {
        char path[PATH_MAX + NAME_MAX];
        struct stat status;
        (void)snprintf(path, sizeof path, "%s/%s", root, name);
        struct raw_directory copies;
        if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || !raw_open_directory(&copies, path))
            continue;
        bool has_removed = false;
        for (const char *copy; (copy = raw_read_directory(&copies)) != NULL;)
            if (strstr(copy, ".copy") != NULL && fstatat(copies.fd, copy, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                is_older(&status, COPY_DAYS))
                has_removed |= unlinkat(copies.fd, copy, 0) == 0;
        if (has_removed)
            rmdir(path);
    }
}
