/* For the generated stubs that shared libraries reach, which --wrap cannot: finds the definition that they hide. */
#pragma once

#include "wrap/interpose/elf_symbols.h"

#include <aio.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* Marks the module, so that the hooks of another copy of the tracer pass it by. */
__attribute__((visibility("default"), weak)) const char rondo_hooks = 0;

/* NULL if the C library has no such function. */
static inline void *hook_next(const char *name)
{
    void *next = symbols_next_in_libc(name);
    if (next == NULL)
        errno = ENOSYS;
    return next;
}

#define HOOK_NEXT(cache, name) ((cache) != NULL ? (cache) : ((cache) = hook_next(name)))
