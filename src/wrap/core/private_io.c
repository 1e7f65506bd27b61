#include "wrap/core/private_io.h"

#include "base/blob.h"
#include "base/raw_syscalls.h"
#include "wrap/core/private_stack.h"

#include <poll.h>

enum { NEEDED = 6 };

struct private_io {
    void (*work)(void *);
    void *data;
};

/* The kernel hands out the lowest free numbers first, so it is enough to check that the highest are free. */
static bool has_descriptors(void)
{
    struct rlimit limit = {0, 0};
    struct pollfd highest[NEEDED];
    getrlimit(RLIMIT_NOFILE, &limit);
    for (int i = 0; i < NEEDED; i++)
        highest[i] = (struct pollfd){(int)smaller(limit.rlim_cur, INT32_MAX) - 1 - i, 0, 0};
    bool are_free = syscall(SYS_ppoll, highest, NEEDED, &(struct timespec){0}, NULL, 0L) == NEEDED;
    for (int i = 0; i < NEEDED; i++)
        are_free &= highest[i].revents == POLLNVAL;
    return are_free;
}

static int run_with_own_descriptors(void *data)
{
    const struct private_io *task = data;
    for (int fd = STDERR_FILENO + 1; fd <= STDERR_FILENO + NEEDED; fd++)
        raw_close(fd);
    task->work(task->data);
    return 0;
}

/* The new thread has a copy of the descriptor table, so what it closes stays open for the program. It shares this
 * thread's thread-local variables, and this thread sleeps until it has ended. */
static bool run_in_thread(struct private_io *task)
{
    struct blob stack = blob_make(PRIVATE_STACK_BYTES);
    bool has_run =
        stack.data != NULL && __clone(run_with_own_descriptors, stack.data + stack.size,
                                      CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, task) > 0;
    blob_free(stack);
    return has_run;
}

static void run(void *data)
{
    struct private_io *task = data;
    if (has_descriptors() || !run_in_thread(task))
        task->work(task->data);
}

void private_io_run(void (*work)(void *), void *data)
{
    private_stack_run(run, &(struct private_io){work, data});
}
