/* A POSIX tool that is not Rondo, for preloading. It appends a line to $WRITE_LOG for each pwrite. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    ssize_t (*next)(int, const void *, size_t, off_t) = dlsym(RTLD_NEXT, "pwrite");
    char line[32];
    long log = syscall(SYS_openat, AT_FDCWD, getenv("WRITE_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    syscall(SYS_write, log, line, snprintf(line, sizeof line, "%zu\n", n));
    syscall(SYS_close, log);
    return next(fd, buf, n, offset);
}
