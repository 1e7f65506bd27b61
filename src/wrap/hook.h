/* For the generated stubs that shared libraries reach, which --wrap cannot: finds the definition that they hide. */
#ifndef RONDO_WRAP_HOOK_H
#define RONDO_WRAP_HOOK_H

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* NULL if the C library has no such function. */
static inline void *hook_next(const char *name)
{
    /* The __xstat family survives only under the version that each processor's first glibc gave it. */
    static const char *const VERSIONS[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17", "GLIBC_2.3"};
    int error = errno;
    void *next = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; next == NULL && i < sizeof VERSIONS / sizeof *VERSIONS; i++)
        next = dlvsym(RTLD_NEXT, name, VERSIONS[i]);
    errno = next == NULL ? ENOSYS : error;
    return next;
}

#define HOOK_NEXT(cache, name) ((cache) != NULL ? (cache) : ((cache) = hook_next(name)))

#endif
