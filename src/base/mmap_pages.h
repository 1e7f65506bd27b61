/* Maps and unmaps private memory with raw system calls. If the traced program uses ThreadSanitizer, that would take
 * libc's mmap() for a write to the pages, and report races because it cannot see the tracer's locks. */
#pragma once

#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __SANITIZE_THREAD__
#define PAGES_CALL(name, ...) name(__VA_ARGS__)
#else
#define PAGES_CALL(name, ...) syscall(SYS_##name, __VA_ARGS__)
#endif

/* Returns NULL on failure. */
static inline void *pages_map(void *address, size_t size, int protection, int flags)
{
    void *pages = (void *)PAGES_CALL(mmap, address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0L);
    return pages == MAP_FAILED ? NULL : pages;
}

static inline void pages_unmap(void *pages, size_t size)
{
    PAGES_CALL(munmap, pages, size);
}
