/* mk/tracer.mk always optimises this file: for clone and sigreturn, watch_syscall() must end in a jump. */
#include "wrap/interpose/syscall_hook.h"

#include "base/raw_syscalls.h"
#include "wrap/core/absolute_paths.h"
#include "wrap/core/code_origin.h"
#include "wrap/core/private_stack.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unseen_notes.h"
#include "wrap/core/warnings.h"
#include "wrap/process/fork_exec.h"
#include "wrap/process/process_tree.h"

#include <sched.h>
#include <sys/auxv.h>

enum { CHECKED = 8, CALLS_PER_LOOK = 4096, GO_BUILD_ID = 4 };

static long (*real_syscall)(long number, ...);
static int (*real_clone)(int (*start)(void *), void *stack, int flags, void *data, ...);
static pid_t (*real_fork)(void);

struct transfer {
    enum note_kind kind;
    int fd;
};

static void note_transfer(void *data)
{
    const struct transfer *transfer = data;
    int fd = transfer->fd;
    char path[NAME_LONGEST];
    struct stat status;
    if (raw_stat(fd, "", &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0 &&
        path_of_descriptor(fd, path, sizeof path) && ((libc_layers_of_path(path) & tracer.layers) >> LAYER_POSIX & 1))
        unseen_note(transfer->kind, path);
}

void syscall_hook_note_transfer(enum note_kind kind, int fd)
{
    int error = errno;
    private_stack_run(note_transfer, &(struct transfer){kind, fd});
    errno = error;
}

/* A file descriptor can be closed unseen too, so each is checked again now and then. In a relinked program the tracer's
 * own system calls also arrive here. All of those run on the private stack, except warnings to standard error. */
static __attribute__((noinline)) void look_at(int fd)
{
    static __thread struct {
        int fd;
        unsigned calls_left;
        const struct open_file *file;
    } checked[CHECKED] __attribute__((tls_model("initial-exec")));
    if (private_stack_is_in_use() || !tracer_is_recording() || fd == STDERR_FILENO ||
        (this_thread != NULL && this_thread->busy))
        return;
    __typeof__(&checked[0]) last = &checked[(unsigned)fd % CHECKED];
    const struct open_file *file = descriptor_get(fd).file;
    if (last->fd == fd && last->file == file && last->calls_left > 0) {
        last->calls_left--;
        return;
    }
    *last = (__typeof__(*last)){fd, CALLS_PER_LOOK, file};
    syscall_hook_note_transfer(NOTE_RAW_CALL, fd);
}

/* A thread is traced like any other, and a child that borrows its parent's memory is treated as a child of vfork. */
static void look_at_clone(long flags)
{
    if (!(flags & CLONE_THREAD) && (flags & (CLONE_VM | CLONE_VFORK)) != (CLONE_VM | CLONE_VFORK))
        fork_note_unfollowed();
}

static int watch_clone(int (*start)(void *), void *stack, int flags, void *data, void *parent_id, void *storage,
                       void *child_id)
{
    look_at_clone(flags);
    return real_clone(start, stack, flags, data, parent_id, storage, child_id);
}

static pid_t watch_fork(void)
{
    return fork_and_follow(real_fork);
}

static long watch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case SYS_read:
    case SYS_write:
    case SYS_readv:
    case SYS_writev:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_preadv2:
    case SYS_pwritev2:
        look_at((int)a);
        break;
    case SYS_sendfile:
        look_at((int)a);
        look_at((int)b);
        break;
    case SYS_copy_file_range:
    case SYS_splice:
        look_at((int)a);
        look_at((int)c);
        break;
    case SYS_io_submit:
        unseen_note(NOTE_RAW_CALL, "");
        break;
    case SYS_clone:
        look_at_clone(a);
        break;
    /* The flags of clone3 are behind a pointer, which may be bad, so they are not read. */
    case SYS_clone3:
#ifdef SYS_fork
    case SYS_fork:
#endif
        fork_note_unfollowed();
        break;
    default:
        break;
    }
    return real_syscall(number, a, b, c, d, e, f);
}

bool syscall_hook_init(void)
{
    loaded_module program = module_at((const void *)getauxval(AT_PHDR));
    /* Replay makes its own I/O through syscall(), so that a trace of a replay holds only the job's calls. */
    if (!tracer_records(LAYER_POSIX) || module_find_note(&program, RONDO_NOTE, REPLAY_NOTE_TYPE).data != NULL)
        return false;
    bool is_go = module_find_note(&program, "Go", GO_BUILD_ID).data != NULL;
    if (is_go)
        unseen_note(NOTE_RAW_CALL, "");
    /* A Go program also exits without the C library, so it writes no trace that could carry the note. */
    if (is_go && tree_is_run() && tree_is_first())
        warn_user("%.200s is written in Go, whose calls Rondo cannot see; use strace and 'rondo import strace'",
                  program_invocation_short_name);
    if (symbols_before("syscall", NULL).address == NULL)
        real_syscall = symbols_after("syscall", NULL).address;
    real_clone = libc_function("clone");
    real_fork = libc_function("_Fork");
    return real_syscall != NULL || real_clone != NULL || real_fork != NULL;
}

void *syscall_hook_stub_named(const loaded_module *module, const char *name)
{
    if (real_clone != NULL && strcmp(name, "clone") == 0 && module_symbol(module, name) == NULL)
        return watch_clone;
    if (real_fork != NULL && strcmp(name, "_Fork") == 0)
        return watch_fork;
    return real_syscall != NULL && strcmp(name, "syscall") == 0 && module_symbol(module, "io_queue_init") == NULL
               ? (void *)watch_syscall
               : NULL;
}
