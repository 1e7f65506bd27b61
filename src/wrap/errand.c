#include "wrap/errand.h"

#include "compress/bundle.h"
#include "wrap/system.h"

#include <sched.h>

enum { NEEDED = 3, STACK_BYTES = 1 << 20 };

struct errand {
    void (*work)(void *);
    void *data;
};

static bool has_descriptors(void)
{
    int fds[NEEDED], count = 0;
    while (count < NEEDED && (fds[count] = system_open("/", O_PATH)) >= 0)
        count++;
    bool has_enough = count == NEEDED || errno != EMFILE;
    while (count > 0)
        system_close(fds[--count]);
    return has_enough;
}

static int run_with_own_descriptors(void *data)
{
    const struct errand *errand = data;
    for (int fd = STDERR_FILENO + 1; fd <= STDERR_FILENO + NEEDED; fd++)
        system_close(fd);
    errand->work(errand->data);
    return 0;
}

/* The thread has a copy of the table, so what it closes stays open for the program. It borrows this thread's
 * variables, and this one sleeps until it has ended. */
static bool run_in_thread(struct errand *errand)
{
    struct bundle stack = bundle_make(STACK_BYTES);
    bool has_run =
        stack.data != NULL && clone(run_with_own_descriptors, stack.data + stack.size,
                                    CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, errand) > 0;
    bundle_free(stack);
    return has_run;
}

void errand_run(void (*work)(void *), void *data)
{
    uint64_t mask = system_block_signals();
    if (has_descriptors() || !run_in_thread(&(struct errand){work, data}))
        work(data);
    system_restore_signals(mask);
}
