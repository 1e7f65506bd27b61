#include "wrap/spool/saver_start.h"

#include "base/blob.h"
#include "base/embed_file.h"
#include "base/raw_syscalls.h"
#include "config.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

EMBED_FILE(saver_program, SAVER_PROGRAM);

enum { STACK_BYTES = 64 << 10 };

struct start {
    const char *spool;
    uint8_t *stack;
    int error;
};

static void close_all_descriptors(void)
{
    struct raw_directory listing;
    if (syscall(SYS_close_range, 0, ~0U, 0) == 0)
        return;
    raw_close(STDIN_FILENO);
    if (!raw_open_directory(&listing, "/proc/self/fd"))
        return;
    for (const char *name; (name = raw_read_directory(&listing)) != NULL;)
        if (strtol(name, NULL, 10) != listing.fd)
            raw_close((int)strtol(name, NULL, 10));
}

static int become_saver(void *data)
{
    struct start *start = data;
    const char *arguments[] = {"rondo-saver", start->spool, NULL}, *environment[] = {NULL};
    size_t size = (uintptr_t)saver_program_end - (uintptr_t)saver_program;
    syscall(SYS_setsid);
    syscall(SYS_chdir, "/");
    close_all_descriptors();
    long fd = file_size_limit_allows(size) ? syscall(SYS_memfd_create, arguments[0], MFD_CLOEXEC) : -1;
    if (fd >= 0 && raw_write_all((int)fd, saver_program, size))
        syscall(SYS_execveat, fd, "", arguments, environment, AT_EMPTY_PATH);
    start->error = errno;
    return 1;
}

/* Both clones run in the program's memory. So nothing is copied, and pages that a network card uses do not move. */
static int start_and_orphan(void *data)
{
    struct start *start = data;
    if (__clone(become_saver, start->stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, start) < 0)
        start->error = errno;
    return 0;
}

/* An init or subreaper process would get the orphan back, and its wait() would not return while the saver runs. */
static bool adopts_orphans(void)
{
    int is_reaper = 0;
    return syscall(SYS_getpid) == 1 || (syscall(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_reaper) == 0 && is_reaper != 0);
}

int saver_start(const char *spool)
{
    if (adopts_orphans())
        return 0;
    struct blob stacks = blob_make((size_t)2 * STACK_BYTES);
    struct start start = {spool, stacks.data, 0};
    if (stacks.data == NULL)
        return ENOMEM;
    /* A child with no exit signal is invisible to the program's wait() and SIGCHLD handler. */
    int child = __clone(start_and_orphan, stacks.data + stacks.size, CLONE_VM | CLONE_VFORK, &start);
    start.error = child < 0 ? errno : start.error;
    if (child > 0)
        syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
    blob_free(stacks);
    return start.error;
}
