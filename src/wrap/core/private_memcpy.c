/* The tracer's own memcpy(), memmove(), mempcpy() and memset(), hidden from the program. ThreadSanitizer intercepts the
 * C library's, and would report false races because it cannot see the tracer's locks. It ignores the _chk forms. */
#include <stddef.h>

#if !defined __SANITIZE_THREAD__ && !defined __SANITIZE_ADDRESS__
#pragma GCC visibility push(default)
/* They are declared under other names, or the compiler would turn these calls back into the plain ones. */
void *checked_move(void *to, const void *from, size_t size, size_t room) __asm__("__memmove_chk");
void *checked_fill(void *to, int byte, size_t size, size_t room) __asm__("__memset_chk");
#pragma GCC visibility pop

#define HIDDEN __attribute__((visibility("hidden")))

/* Clang turns a check that it can prove back into the plain call, whatever the name. */
static inline size_t opaque(size_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

HIDDEN void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    return checked_move(to, from, size, opaque(size));
}

HIDDEN void *memmove(void *to, const void *from, size_t size)
{
    return checked_move(to, from, size, opaque(size));
}

HIDDEN void *mempcpy(void *restrict to, const void *restrict from, size_t size)
{
    return (char *)checked_move(to, from, size, opaque(size)) + size;
}

HIDDEN void *memset(void *to, int byte, size_t size)
{
    return checked_fill(to, byte, size, opaque(size));
}
#endif
