#include "base/arena.h"

#include "base/arena_placement.h"
#include "base/mmap_pages.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const size_t FALLBACK_RANGE = (size_t)1 << 30, SMALLEST = (size_t)4 << 20, GRANULE = (size_t)64 << 10;

const char ARENA_NO_MEMORY[] = "out of memory";
const char ARENA_AT_LIMIT[] = "the trace is past a limit: it takes far more memory than its size accounts for; if you "
                              "trust it, set RONDO_TRUST=1";

/* AddressSanitizer is told where each object ends, except in a logged arena, which is copied whole. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) && !defined(__SANITIZE_ADDRESS__)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define REDZONE(arena) ((arena)->logged ? 0 : 16)
#define POISON(arena, from, to) __asan_poison_memory_region((arena)->base + (from), (arena)->logged ? 0 : (to) - (from))
#define UNPOISON(arena, from, to) __asan_unpoison_memory_region((arena)->base + (from), (to) - (from))
#else
#define REDZONE(arena) 0
#define POISON(arena, from, to) (void)0
#define UNPOISON(arena, from, to) (void)0
#endif

/* One call costs less than a fault for each page. A kernel before Linux 5.14 refuses it, which does no harm. */
static void populate(char *start, size_t size)
{
    enum { POPULATE_WRITE = 23, MOST_POPULATED = 2 << 20 };
    if (size <= MOST_POPULATED)
        madvise(start, size, POPULATE_WRITE);
}

static bool map_up_to(struct arena *arena, size_t needed)
{
    /* The `extend` hook releases pages only between steps, so large arenas take small steps. Each may cost a
     * mapping. */
    size_t step = arena->mapped <= SMALLEST ? arena->mapped / 4 : SMALLEST / 4 + arena->mapped / 64;
    size_t size = (needed + step + GRANULE - 1) / GRANULE * GRANULE;
    if (size > arena->reserved)
        size = arena->reserved;
    int error = errno; /* the traced program's */
    char *end = arena->base + arena->mapped;
    bool is_mapped = arena->is_placed ? placement_map(end, size - arena->mapped)
                                      : mprotect(end, size - arena->mapped, PROT_READ | PROT_WRITE) == 0;
    if (is_mapped && arena->is_busy)
        populate(end, size - arena->mapped);
    if (is_mapped && arena->extend != NULL)
        arena->extend(arena, size);
    if (is_mapped) {
        POISON(arena, arena->mapped, size);
        arena->mapped = size;
    }
    errno = error;
    return is_mapped;
}

/* The fallback when no place is free. That happens under a sanitizer, and then `ulimit -v` is not in use. */
static char *reserve(void)
{
    char *base = pages_map(NULL, FALLBACK_RANGE, PROT_NONE, MAP_NORESERVE);
    if (base == NULL || mprotect(base, GRANULE, PROT_READ | PROT_WRITE) == 0)
        return base;
    pages_unmap(base, FALLBACK_RANGE);
    return NULL;
}

bool arena_open(struct arena *arena, bool logged)
{
    int error = errno; /* the traced program's */
    *arena = (struct arena){.base = placement_claim(GRANULE), sizeof(struct arena_header), GRANULE, .logged = logged};
    arena->is_placed = arena->base != NULL;
    arena->reserved = arena->is_placed ? ARENA_LARGEST : FALLBACK_RANGE;
    arena->base = arena->is_placed || errno == ENOMEM ? arena->base : reserve();
    errno = error;
    if (arena->base == NULL)
        return false;
    POISON(arena, arena->used, arena->mapped);
    if (logged) {
        arena_header(arena)->undo = arena_ref(arena, ARENA_NEW(arena, struct undo, ARENA_FREE_SAVES));
        arena_header(arena)->undo_capacity = ARENA_FREE_SAVES;
    }
    return true;
}

void arena_close(struct arena *arena)
{
    if (arena->base == NULL)
        return;
    UNPOISON(arena, 0, arena->mapped);
    if (arena->is_placed)
        placement_release(arena->base, arena->mapped);
    else
        pages_unmap(arena->base, arena->reserved);
    arena->base = NULL;
}

/* The cached arenas. The first bytes of each hold its own struct arena. */
static _Atomic(struct arena *) cached[2];

static bool take_cached(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(cached); i++) {
        struct arena *kept = atomic_exchange(&cached[i], NULL);
        if (kept != NULL) {
            *arena = *kept;
            return true;
        }
    }
    return false;
}

bool arena_open_cached(struct arena *arena)
{
    if (!take_cached(arena))
        return arena->is_busy = arena_open(arena, false);
    memset(arena->base, 0, arena->used > sizeof *arena ? arena->used : sizeof *arena);
    *arena = (struct arena){.base = arena->base,
                            .used = sizeof(struct arena_header),
                            .mapped = arena->mapped,
                            .reserved = arena->reserved,
                            .is_placed = arena->is_placed,
                            .is_busy = true};
    POISON(arena, arena->used, arena->mapped);
    return true;
}

void arena_close_cached(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(cached) && arena->base != NULL && arena->mapped <= SMALLEST; i++) {
        struct arena *none = NULL;
        UNPOISON(arena, 0, arena->mapped);
        if (atomic_compare_exchange_strong(&cached[i], &none, memcpy(arena->base, arena, sizeof *arena)))
            arena->base = NULL;
    }
    arena_close(arena);
}

void arena_free_cache(void)
{
    for (struct arena arena; take_cached(&arena);)
        arena_close(&arena);
}

void arena_reset(struct arena *arena)
{
    /* The scratch is large and needs no zeroes, so it stays if it was the first allocation. */
    size_t kept = sizeof(struct arena_header);
    if (arena->scratch == arena->base + kept + REDZONE(arena))
        kept += REDZONE(arena) + ARENA_SCRATCH_BYTES;
    else
        arena->scratch = NULL;
    UNPOISON(arena, kept, arena->used);
    memset(arena->base + kept, 0, arena->used - kept);
    POISON(arena, kept, arena->used);
    arena->used = kept;
}

void arena_release(struct arena *arena)
{
    enum { KEPT_BYTES = 4 << 20 };
    _Static_assert(KEPT_BYTES > 2 * ARENA_SCRATCH_BYTES, "the scratch may stay");
    if (arena->used > 4 * KEPT_BYTES &&
        madvise(arena->base + KEPT_BYTES, arena->mapped - KEPT_BYTES, MADV_DONTNEED) == 0) {
        POISON(arena, KEPT_BYTES, arena->used);
        arena->used = KEPT_BYTES;
    }
    arena_reset(arena);
}

void arena_fail(struct arena *arena, const char *error)
{
    arena->error = error;
    _longjmp(*arena->escape, 1);
}

void arena_fail_format(struct arena *arena, const char *format, ...)
{
    enum { ROOM = 200 };
    char *message = arena_array(arena, ROOM, 1);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, ROOM, format, arguments);
    va_end(arguments);
    arena_fail(arena, message);
}

void arena_fail_damaged(struct arena *arena)
{
    arena_fail(arena, "the trace is damaged: its contents break the format");
}

bool arena_ensure(struct arena *arena, size_t size)
{
    return size <= arena->mapped - arena->used ||
           (size <= arena->reserved - arena->used && map_up_to(arena, arena->used + size));
}

ALWAYS_INLINE void *take(struct arena *arena, size_t gap, size_t count, size_t size)
{
    size_t bytes;
    bool overflows = __builtin_mul_overflow(count, size, &bytes) || __builtin_add_overflow(bytes, gap, &bytes);
    if (UNLIKELY(arena->limit != 0) && (overflows || bytes > arena->limit || arena->used + bytes > arena->limit))
        arena_fail(arena, ARENA_AT_LIMIT);
    if (overflows || !arena_ensure(arena, bytes))
        arena_fail(arena, ARENA_NO_MEMORY);
    void *object = arena->base + arena->used + gap;
    UNPOISON(arena, arena->used + gap, arena->used + bytes);
    arena->used += (bytes + 7) / 8 * 8;
    return object;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    return take(arena, REDZONE(arena), count, size);
}

void arena_lengthen(struct arena *arena, size_t size)
{
    take(arena, 0, size, 1);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_array(arena, size, 1);
    return size == 0 ? copy : memcpy(copy, data, size);
}

char *arena_string(struct arena *arena, const void *text, size_t length)
{
    char *copy = arena_array(arena, length + 1, 1);
    return length == 0 ? copy : memcpy(copy, text, length);
}

void *arena_scratch(struct arena *arena)
{
    if (arena->scratch == NULL)
        arena->scratch = arena_array(arena, ARENA_SCRATCH_BYTES, 1);
    return arena->scratch;
}

void arena_grow_log(struct arena *arena)
{
    struct arena_header *header = arena_header(arena);
    struct undo *larger = ARENA_NEW(arena, struct undo, (size_t)header->undo_capacity * 2);
    memcpy(larger, arena_at(arena, header->undo), header->undo_count * sizeof *larger);
    IN_ORDER();
    header->undo = arena_ref(arena, larger);
    header->undo_capacity *= 2;
}

void arena_rollback(struct arena *arena)
{
    struct arena_header *header = arena_header(arena);
    const struct undo *log = arena_at(arena, header->undo);
    for (; header->undo_count > 0; header->undo_count--) {
        const struct undo *entry = &log[header->undo_count - 1];
        memcpy(arena->base + entry->offset, &entry->old, sizeof entry->old);
        IN_ORDER();
    }
}

void vector_grow(struct arena *arena, struct vector *vector, size_t capacity, size_t item_size)
{
    size_t doubled = vector->capacity < 2 ? 4 : (size_t)vector->capacity * 2;
    if (capacity < doubled)
        capacity = doubled;
    if (capacity > UINT32_MAX)
        arena_fail(arena, ARENA_NO_MEMORY);
    void *items = arena_array(arena, capacity, item_size);
    memcpy(items, arena_at(arena, vector->items), vector->capacity * item_size);
    if ((size_t)((char *)vector - arena->base) < arena->used)
        arena_save(arena, vector, 8);
    vector->items = arena_ref(arena, items);
    vector->capacity = (uint32_t)capacity;
}
