/* The Makefile optimises this file whatever CFLAGS says: a clone or a sigreturn needs the call compiled as a jump. */
#include "wrap/raw_calls.h"

#include "format/system.h"
#include "wrap/origin.h"
#include "wrap/own_stack.h"
#include "wrap/paths.h"
#include "wrap/program.h"
#include "wrap/thread.h"
#include "wrap/tracer.h"
#include "wrap/tree.h"
#include "wrap/unseen.h"
#include "wrap/warn.h"

#include <sys/auxv.h>

enum { JUDGED = 8, CALLS_PER_LOOK = 4096 };

static long (*real_syscall)(long number, ...);

static void note_transfer(void *data)
{
    int fd = *(int *)data;
    char path[NAME_LONGEST];
    struct stat status;
    if (system_stat(fd, "", &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0 &&
        path_of_descriptor(fd, path, sizeof path) && ((files_layers_of(path) & tracer.layers) >> LAYER_POSIX & 1))
        unseen_note(NOTE_RAW_CALL, path);
}

/* A descriptor may be closed out of sight too, so one that has been looked at is looked at again now and then. In a
 * relinked program the tracer's own calls come here as well; only a warning is made outside its own stack. */
static __attribute__((noinline)) void look_at(int fd)
{
    static __thread struct {
        int fd;
        unsigned calls_left;
        const struct open_file *file;
    } judged[JUDGED] __attribute__((tls_model("initial-exec")));
    if (own_stack_is_in_use() || !tracer_is_recording() || fd == STDERR_FILENO ||
        (this_thread != NULL && this_thread->busy))
        return;
    __typeof__(&judged[0]) last = &judged[(unsigned)fd % JUDGED];
    const struct open_file *file = files_get(fd).file;
    if (last->fd == fd && last->file == file && last->calls_left > 0) {
        last->calls_left--;
        return;
    }
    *last = (__typeof__(*last)){fd, CALLS_PER_LOOK, file};
    int error = errno;
    own_stack_run(note_transfer, &fd);
    errno = error;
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
    default:
        break;
    }
    return real_syscall(number, a, b, c, d, e, f);
}

static bool is_go_program(void)
{
    enum { GO_BUILD_ID = 4 };
    struct dl_phdr_info program = module_holding((const void *)getauxval(AT_PHDR));
    for (const ElfW(Phdr) *segment = program.dlpi_phdr; segment < program.dlpi_phdr + program.dlpi_phnum; segment++)
        if (segment->p_type == PT_NOTE &&
            program_find_note((const void *)(program.dlpi_addr + segment->p_vaddr), segment->p_memsz, "Go", GO_BUILD_ID)
                    .data != NULL)
            return true;
    return false;
}

/* It makes its own calls that way, so that they are not taken for the job's. */
static bool is_replay(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN);
    return path != NULL && strstr(path, "/rondo-replay") != NULL;
}

bool raw_calls_arrange(void)
{
    if (!(tracer.layers >> LAYER_POSIX & 1) || is_replay())
        return false;
    bool is_go = is_go_program();
    if (is_go)
        unseen_note(NOTE_RAW_CALL, "");
    /* It also ends without the C library, so it writes no trace that could say so. */
    if (is_go && tree_is_run() && tree_is_first())
        warn_user("%.200s is written in Go, whose calls Rondo cannot see; use strace and 'rondo import strace'",
                  program_invocation_short_name);
    if (symbols_before("syscall", NULL).address == NULL)
        real_syscall = symbols_after("syscall", NULL).address;
    return real_syscall != NULL;
}

void *raw_calls_stub_named(const struct dl_phdr_info *module, const char *name)
{
    return real_syscall != NULL && strcmp(name, "syscall") == 0 &&
                   symbols_find(symbols_of(module), "io_queue_init").address == NULL
               ? (void *)watch_syscall
               : NULL;
}
