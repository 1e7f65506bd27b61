/* Lets a test program print what the trace should hold for each call on a file in ./out. The tests call this output
 * the program's account. Each line is JSON: [call, file], [call, file, errno] or [call, file, offset, bytes]. */
#pragma once

#include "check.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The working directory, for main() to fill in. */
static char top[PATH_MAX];

static inline void begin_line(const char *call, const char *name)
{
    printf("[\"%s\",\"%s/out%s", call, top, name[0] == '\0' ? "" : "/");
    for (; *name != '\0'; name++)
        printf(*name == '"' || *name == '\\' || (unsigned char)*name < ' ' ? "\\u%04x" : "%c", *name);
    putchar('"');
}

static inline int did(const char *call, const char *name, long result)
{
    CHECK(result >= 0);
    begin_line(call, name);
    puts("]");
    return (int)result;
}

static inline void failed(const char *call, const char *name, long result, int expected, const char *error)
{
    CHECK(result == -1 && errno == expected);
    begin_line(call, name);
    printf(",\"%s\"]\n", error);
}

static inline void moved_at(const char *call, const char *name, off_t offset, ssize_t bytes)
{
    CHECK(bytes >= 0);
    begin_line(call, name);
    printf(",%lld,%zd]\n", (long long)offset, bytes);
}

static inline void moved(const char *call, const char *name, int fd, ssize_t bytes)
{
    moved_at(call, name, syscall(SYS_lseek, fd, 0L, SEEK_CUR) - bytes, bytes);
}

#define DID(call, name, ...) did(#call, name, call(__VA_ARGS__))
#define FAILED(error, call, name, ...) failed(#call, name, call(__VA_ARGS__), error, #error)
#define MOVED(call, name, fd, ...) moved(#call, name, fd, call(fd, __VA_ARGS__))
#define MOVED_AT(offset, call, name, ...) moved_at(#call, name, offset, call(__VA_ARGS__))
