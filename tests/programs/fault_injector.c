/* A library to preload ahead of the tracer, which counts the tracer's own allocations and writes, and makes them
 * fail.
 *
 *   FAULT=once:N   only the Nth fails
 *   FAULT=from:N   the Nth and all later ones fail
 *   FAULT=kill:N   the process gets SIGKILL at the Nth
 *
 * FAULT_RANK limits this to one rank. A process that reaches the Nth creates the file that FAULT_MARK names. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static long pass_on(long number, const long *words)
{
    static long (*next)(long, ...);
    if (next == NULL)
        next = NEXT(syscall);
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static bool is_tracer(const void *caller)
{
    Dl_info module;
    return dladdr(caller, &module) != 0 && strstr(module.dli_fname, "librondo") != NULL;
}

static bool fails(const void *caller, int error)
{
    static _Atomic long count;
    const char *fault = getenv("FAULT"), *rank = getenv("FAULT_RANK"), *own = getenv("PMI_RANK");
    own = own != NULL ? own : getenv("PMIX_RANK");
    if (fault == NULL || (rank != NULL && (own == NULL || strcmp(rank, own) != 0)) || !is_tracer(caller))
        return false;
    long chosen = strtol(strchr(fault, ':') + 1, NULL, 10), now = ++count;
    if (now < chosen || (now > chosen && fault[0] != 'f'))
        return false;
    pass_on(SYS_mknodat, (long[6]){AT_FDCWD, (long)getenv("FAULT_MARK"), 0600});
    if (fault[0] == 'k')
        kill(getpid(), SIGKILL);
    errno = error;
    return true;
}

static int error_for(long number, const long *words)
{
    const char *fault = getenv("FAULT");
    switch (number) {
    case SYS_mmap:
    case SYS_mremap:
        return ENOMEM;
    case SYS_openat:
        return (words[2] & O_ACCMODE) == O_RDONLY ? 0 : ENOSPC;
    case SYS_write:
        return words[0] == STDERR_FILENO ? 0 : ENOSPC;
    case SYS_fallocate:
    case SYS_mkdirat:
    case SYS_renameat2:
        return ENOSPC;
    case SYS_unlinkat:
        return fault != NULL && fault[0] == 'k' ? EIO : 0;
    default:
        return 0;
    }
}

long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    int error = error_for(number, words);
    return error != 0 && fails(__builtin_return_address(0), error) ? -1 : pass_on(number, words);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return fails(__builtin_return_address(0), ENOMEM)
               ? MAP_FAILED
               : (void *)pass_on(SYS_mmap, (long[]){(long)address, (long)size, protection, flags, fd, offset});
}

int mprotect(void *address, size_t size, int protection)
{
    return fails(__builtin_return_address(0), ENOMEM)
               ? -1
               : (int)pass_on(SYS_mprotect, (long[6]){(long)address, (long)size, protection});
}
