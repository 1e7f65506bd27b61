/* Imitates the memory of a GPU, for preloading beneath the tracer. The program's pointers lead to pages that can never
 * be accessed. Just before the real call, they are changed to point to a copy that can. The file forwarded.h has a line
 * FORWARD_MPI(NAME) for each MPI function to which that applies. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { DEVICE_BYTES = 1 << 20, MOST_VECTORS = 8 };

static char *device;

void *device_memory(void)
{
    device = mmap(NULL, 2L * DEVICE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (device == MAP_FAILED || mprotect(device + DEVICE_BYTES, DEVICE_BYTES, PROT_READ | PROT_WRITE) != 0)
        abort();
    return device;
}

void *on_host(void *word)
{
    return device != NULL && (uintptr_t)word - (uintptr_t)device < DEVICE_BYTES ? (char *)word + DEVICE_BYTES : word;
}

/* Each argument of these functions fills one word, and a function ignores the words beyond its own. */
#define WORDS(each) \
    each(a), each(b), each(c), each(d), each(e), each(f), each(g), each(h), each(i), each(j), each(k), each(l), each(m)
#define AS_PARAMETER(name) void *name /* NOLINT(bugprone-macro-parentheses): it is a declaration */
typedef long word_function(WORDS(AS_PARAMETER));

#define FORWARD(name, real)                                                \
    long forward_##name(WORDS(AS_PARAMETER)) __asm__(#name);               \
    long forward_##name(WORDS(AS_PARAMETER))                               \
    {                                                                      \
        return ((word_function *)dlsym(RTLD_NEXT, #real))(WORDS(on_host)); \
    }
#define FORWARD_MPI(name) FORWARD(name, P##name)

#if __has_include("forwarded.h")
#include "forwarded.h"
#endif
FORWARD(read, read)
FORWARD(write, write)
FORWARD(pread, pread)
FORWARD(pwrite, pwrite)
FORWARD(fread, fread)
FORWARD(fwrite, fwrite)

static ssize_t forward_vectors(const char *name, int fd, const struct iovec *vectors, int count)
{
    struct iovec copies[MOST_VECTORS];
    for (int i = 0; i < count && count <= MOST_VECTORS; i++)
        copies[i] = (struct iovec){on_host(vectors[i].iov_base), vectors[i].iov_len};
    return ((__typeof__(&readv))dlsym(RTLD_NEXT, name))(fd, count <= MOST_VECTORS ? copies : vectors, count);
}

ssize_t readv(int fd, const struct iovec *iovec, int count)
{
    return forward_vectors("readv", fd, iovec, count);
}

ssize_t writev(int fd, const struct iovec *iovec, int count)
{
    return forward_vectors("writev", fd, iovec, count);
}
