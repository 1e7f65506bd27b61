/* System calls that bypass libc's wrappers, so that neither Rondo nor another interposer sees the tracer's I/O. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The headers of an older system lack these. New system calls have one number on all processors. */
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

_Static_assert(sizeof(long) == 8, "the stubs treat each call and its 64-bit alias as one");

/* A file that this creates is private to the user. */
static inline int raw_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

static inline int raw_close(int fd)
{
    return (int)syscall(SYS_close, fd);
}

/* With an empty path, this describes the file descriptor itself. */
static inline int raw_stat(int fd, const char *path, struct stat *status)
{
    return (int)syscall(SYS_newfstatat, fd, path, status, AT_EMPTY_PATH);
}

static inline int64_t raw_file_position(int fd)
{
    return syscall(SYS_lseek, fd, 0, SEEK_CUR);
}

static inline int raw_unlink(const char *path, int flags)
{
    return (int)syscall(SYS_unlinkat, AT_FDCWD, path, flags);
}

/* Removes a file that could not be finished. It preserves errno. */
static inline void raw_close_and_unlink(int fd, const char *path)
{
    int error = errno;
    raw_close(fd);
    raw_unlink(path, 0);
    errno = error;
}

static inline bool raw_rename(const char *from, const char *to)
{
    return syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0) == 0;
}

/* Reads a small file into a zero-terminated string. Returns the string's length, which is 0 on failure. */
static inline size_t raw_read_text(const char *path, char *text, size_t room)
{
    int fd = raw_open(path, O_RDONLY);
    long size = fd < 0 ? 0 : syscall(SYS_read, fd, text, room - 1);
    if (fd >= 0)
        raw_close(fd);
    text[size < 0 ? 0 : size] = '\0';
    return strlen(text);
}

struct raw_directory {
    int fd;
    long at, size;
    _Alignas(struct dirent64) char entries[4096];
};

static inline bool raw_open_directory(struct raw_directory *listing, const char *directory)
{
    listing->at = listing->size = 0;
    return (listing->fd = raw_open(directory, O_RDONLY | O_DIRECTORY)) >= 0;
}

/* Returns the next name other than "." and "..". At the end it closes the directory and returns NULL. */
static inline const char *raw_read_directory(struct raw_directory *listing)
{
    for (;;) {
        if (listing->at == listing->size) {
            listing->at = 0;
            listing->size = syscall(SYS_getdents64, listing->fd, listing->entries, sizeof listing->entries);
        }
        if (listing->size <= 0) {
            raw_close(listing->fd);
            return NULL;
        }
        const char *name = listing->entries + listing->at + offsetof(struct dirent64, d_name);
        listing->at += ((const struct dirent64 *)(listing->entries + listing->at))->d_reclen;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            return name;
    }
}

/* An alias of clone() that sanitizers do not intercept. They would take clone() for a fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *data, ...); /* NOLINT: the C library's own */

/* Maps readable and writable memory. Returns NULL on failure. */
static inline void *raw_mmap(void *address, size_t size, int flags, int fd, size_t offset)
{
    long mapped = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, fd, offset);
    return mapped == -1 ? NULL : (void *)mapped;
}

static inline void raw_munmap(void *address, size_t size)
{
    syscall(SYS_munmap, address, size);
}

/* Returns the mask to restore. */
static inline uint64_t raw_block_signals(void)
{
    uint64_t mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, &mask, sizeof mask);
    return mask;
}

static inline void raw_restore_signals(uint64_t mask)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

/* Sleeps for less than a second. Unlike usleep(), this is not a cancellation point. */
static inline void raw_usleep(long microseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){0, microseconds * 1000}, NULL);
}

static inline bool raw_write_all(int fd, const void *data, size_t size)
{
    for (const char *at = data; size > 0;) {
        long written = syscall(SYS_write, fd, at, size);
        if (written < 0 && errno != EINTR)
            return false;
        at += written < 0 ? 0 : written;
        size -= written < 0 ? 0 : (size_t)written;
    }
    return true;
}

/* Returns whether RLIMIT_FSIZE allows the size. Growing a file past the limit would kill the program with SIGXFSZ. */
static inline bool file_size_limit_allows(size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}
