/* Converts the mode string of fopen(), such as "r+", to the flags of open(). The tracer and replay both use it. */
#pragma once

#include <fcntl.h>
#include <string.h>

/* The bit of a FILE's _flags that glibc sets in append mode. */
enum { IS_APPENDING = 0x1000 };

static inline int flags_of_mode(const char *mode)
{
    size_t length = strcspn(mode, ",");
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    flags |= memchr(mode, '+', length) != NULL ? O_RDWR : flags != 0 ? O_WRONLY : O_RDONLY;
    return flags | (memchr(mode, 'x', length) != NULL ? O_EXCL : 0) |
           (memchr(mode, 'e', length) != NULL ? O_CLOEXEC : 0);
}
