/* Rondo defines libc's names in order to catch the calls of shared libraries, which --wrap cannot reach. Those
 * generated hooks use this to find the definition that they hide. */
#pragma once

#include "wrap/interpose/elf_symbols.h"
#include "wrap/interpose/unexported_hooks.h"

#include <aio.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* This marks the module, so that the hooks of another copy of the tracer skip it. */
__attribute__((visibility("default"), weak)) const char rondo_hooks = 0;

/* Returns NULL, and sets errno, if the C library has no such function. */
static inline void *hook_next(void *_Atomic *cache, const char *name)
{
    void *next = *cache;
    if (next != NULL)
        return next;
    *cache = next = symbols_next_in_libc(name);
    if (next == NULL)
        errno = ENOSYS;
    return next;
}
