/* A library to preload beneath the tracer, which simulates slow storage. Each call on a file first sleeps for as
 * many microseconds as the program has put in storage_delay. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

_Atomic int storage_delay; /* microseconds */

#define DELAYED(name, ...) (usleep(storage_delay), ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))(__VA_ARGS__))

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return storage_delay == 0 ? openat(AT_FDCWD, path, flags, mode) : DELAYED(open, path, flags, mode);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return DELAYED(pwrite, fd, data, size, offset);
}

size_t fwrite(const void *data, size_t size, size_t count, FILE *file)
{
    return DELAYED(fwrite, data, size, count, file);
}

/* The real one would take as long as the disk likes. */
int fsync(int fd)
{
    (void)fd;
    return usleep(storage_delay);
}
