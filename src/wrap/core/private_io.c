#include "wrap/core/private_io.h"

#include "base/blob.h"
#include "base/raw_syscalls.h"
#include "wrap/core/private_stack.h"

#include <poll.h>

enum { NEEDED = 6 };

struct errand {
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
    const struct errand *errand = data;
    for (int fd = STDERR_FILENO + 1; fd <= STDERR_FILENO + NEEDED; fd++)
        system_close(fd);
    errand->work(errand->data);
    return 0;
}

/* The new thread has a copy of the descriptor table, so what it closes stays open for the program. It shares this
 * thread's thread-local variables, and this thread sleeps until it has ended. */
static bool run_in_thread(struct errand *errand)
{
    struct blob stack = blob_make(OWN_STACK_BYTES);
    bool has_run =
        stack.data != NULL && __clone(run_with_own_descriptors, stack.data + stack.size,
                                      CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, errand) > 0;
    blob_free(stack);
    return has_run;
}

static void run(void *data)
{
    struct errand *errand = data;
    if (has_descriptors() || !run_in_thread(errand))
        errand->work(errand->data);
}

void errand_run(void (*work)(void *), void *data)
{
    own_stack_run(run, &(struct errand){work, data});
}
