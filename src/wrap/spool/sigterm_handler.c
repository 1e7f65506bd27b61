#include "wrap/spool/sigterm_handler.h"

#include "base/launcher.h"
#include "base/raw_syscalls.h"
#include "wrap/core/code_origin.h"
#include "wrap/core/environment.h"
#include "wrap/core/private_io.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/process/tree_trace.h"

#include <stdlib.h>

static long task; /* this process's pid, if it is a Slurm task */
static int (*real_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*real_signal)(int, sighandler_t), (*real_sysv_signal)(int, sighandler_t);

/* Other threads stop at their next call, so the copy has every call that returns. */
void sigterm_await_copy(void)
{
    if (task != 0 && task == syscall(SYS_getpid) && tracer_is_active()) {
        threads_pause();
        private_io_run(tree_await_copy, NULL);
    }
}

/* All signals are blocked here. The handler sends the signal again with the default action, and unblocks it. */
static void on_termination(int signal)
{
    sigterm_await_copy();
    real_sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    syscall(SYS_tgkill, syscall(SYS_getpid), syscall(SYS_gettid), signal);
    raw_restore_signals(~((uint64_t)1 << (signal - 1)));
}

static int set_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction own = {.sa_handler = on_termination, .sa_flags = SA_RESTART};
    sigfillset(&own.sa_mask);
    bool is_default = signal == SIGTERM && action != NULL && action->sa_handler == SIG_DFL;
    int result = real_sigaction(signal, is_default ? &own : action, old);
    if (result == 0 && old != NULL && old->sa_handler == on_termination)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

static sighandler_t set_handler_with(sighandler_t (*real)(int, sighandler_t), int signal, sighandler_t handler)
{
    struct sigaction old;
    if (signal == SIGTERM && handler == SIG_DFL)
        return set_action(signal, &(struct sigaction){.sa_handler = SIG_DFL}, &old) == 0 ? old.sa_handler : SIG_ERR;
    sighandler_t before = real(signal, handler);
    return before == on_termination ? SIG_DFL : before;
}

static sighandler_t set_handler(int signal, sighandler_t handler)
{
    return set_handler_with(real_signal, signal, handler);
}

static sighandler_t set_sysv_handler(int signal, sighandler_t handler)
{
    return set_handler_with(real_sysv_signal, signal, handler);
}

bool sigterm_handler_init(void)
{
    const char *pid = environment_get(environ, LAUNCHER_SLURM_TASK_PID);
    struct sigaction first;
    if (pid == NULL || strtol(pid, NULL, 10) != tracer.pid || (real_sigaction = libc_function("sigaction")) == NULL ||
        (real_signal = libc_function("signal")) == NULL || (real_sysv_signal = libc_function("__sysv_signal")) == NULL)
        return false;
    task = tracer.pid;
    if (real_sigaction(SIGTERM, NULL, &first) == 0 && first.sa_handler == SIG_DFL)
        set_action(SIGTERM, &first, NULL);
    return true;
}

void *sigterm_stub_named(const char *name)
{
    return task == 0                            ? NULL
           : strcmp(name, "sigaction") == 0     ? (void *)set_action
           : strcmp(name, "signal") == 0        ? (void *)set_handler
           : strcmp(name, "__sysv_signal") == 0 ? (void *)set_sysv_handler
                                                : NULL;
}
