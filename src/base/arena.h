/* An arena is one address range that grows in place and is freed as a whole. Rondo builds nearly everything in arenas.
 *
 * Structures in an arena refer to each other by `ref`, an offset, so another process can read an arena that is a mapped
 * file. Those bytes are the arena's "image". Such an arena is "logged": it keeps an undo log. Call arena_save() before
 * changing a word, and arena_commit() when the structure is consistent again. arena_rollback() then repairs an image
 * whose process was stopped at any instruction.
 *
 * Allocation never returns NULL. It jumps to the latest ARENA_TRY, as arena_fail() does for damaged input. */
#pragma once

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For the per-call path. Without it the compiler stops inlining in a file that has hundreds of wrappers. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Keeps the compiler from moving stores across it. That is enough, since all stores of a killed process take effect. */
#define IN_ORDER() atomic_signal_fence(memory_order_seq_cst)

/* An offset from the arena's base in units of eight bytes. Zero is no object. */
typedef uint32_t ref;

enum {
    ARENA_FREE_SAVES = 64, /* words that a transaction may save without allocating */
    ARENA_SCRATCH_BYTES = 48 * 1024,
};

#define ARENA_LARGEST ((size_t)16 << 30)

struct undo {
    uint64_t offset, old;
};

struct arena_header {
    uint64_t undo_count;
    ref undo;
    uint32_t undo_capacity;
    ref root;  /* the object that a reader of the image starts from */
    ref label; /* a description by the arena's owner, such as a journal's label */
};

struct arena {
    char *base;
    size_t used, mapped, reserved;
    size_t limit; /* on `used`, for work on input that is not trusted; 0 if there is none */
    bool logged;
    bool is_placed; /* it came from arena_placement.h, so the bytes beyond `mapped` are not really reserved */
    bool is_busy;   /* it serves a short task that soon fills it, so it takes its pages in bulk */
    /* An optional hook, called when the arena grows. It may map a file over the bytes from `mapped` to `size`. */
    void (*extend)(struct arena *arena, size_t size);
    void *owner;
    void *scratch;
    jmp_buf *escape;
    const char *error;
};

/* The causes of a failure to allocate. */
extern const char ARENA_NO_MEMORY[], ARENA_AT_LIMIT[];

/* Use as `if (!ARENA_TRY(arena, jump))`. That branch runs after any later failure, with the cause in arena->error. */
#define ARENA_TRY(arena, jump) ((arena)->escape = &(jump), _setjmp(jump) == 0)

bool arena_open(struct arena *arena, bool logged);
void arena_close(struct arena *arena);
/* Open and close an unlogged arena for a short task. Fresh pages cost more than most merges, so closing a small arena
 * keeps its pages for the next user, until arena_free_cache(). */
bool arena_open_cached(struct arena *arena);
void arena_close_cached(struct arena *arena);
void arena_free_cache(void);
/* Frees every allocation of an unlogged arena, but keeps the pages. */
void arena_reset(struct arena *arena);
/* The same, but a large arena gives most of its pages back. It must not be a mapped file. */
void arena_release(struct arena *arena);
/* Sets arena->error and jumps to the latest ARENA_TRY. The second form formats its message in the arena. */
_Noreturn void arena_fail(struct arena *arena, const char *error);
__attribute__((format(printf, 2, 3))) _Noreturn void arena_fail_format(struct arena *arena, const char *format, ...);
/* Fails the arena with the message that the trace is damaged. */
_Noreturn void arena_fail_damaged(struct arena *arena);

/* Makes sure that `size` more bytes can be allocated without failing. Returns false if they cannot. */
bool arena_ensure(struct arena *arena, size_t size);
/* Allocates zeroed memory for `count` items. */
void *arena_array(struct arena *arena, size_t count, size_t size);
/* Lengthens the latest allocation, whose size must be a multiple of eight. */
void arena_lengthen(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_string(struct arena *arena, const void *text, size_t length);
/* Returns the arena's one scratch area, of ARENA_SCRATCH_BYTES. The next caller may overwrite it. */
void *arena_scratch(struct arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_array(arena, count, sizeof(type)))

static inline void *arena_at(const struct arena *arena, ref where)
{
    return arena->base + (size_t)where * 8;
}

static inline ref arena_ref(const struct arena *arena, const void *object)
{
    return (ref)(((const char *)object - arena->base) / 8);
}

static inline struct arena_header *arena_header(const struct arena *arena)
{
    return (struct arena_header *)arena->base;
}

void arena_grow_log(struct arena *arena);
void arena_rollback(struct arena *arena);

/* Saves an object in the undo log, so that the caller may change it. The object must be aligned to eight bytes. */
ALWAYS_INLINE void arena_save(struct arena *arena, const void *object, size_t size)
{
    if (!arena->logged)
        return;
    struct arena_header *header = arena_header(arena);
    for (const char *word = object; word < (const char *)object + size; word += 8) {
        if (UNLIKELY(header->undo_count == header->undo_capacity))
            arena_grow_log(arena);
        struct undo *entry = (struct undo *)arena_at(arena, header->undo) + header->undo_count;
        entry->offset = (uint64_t)(word - arena->base);
        __builtin_memcpy(&entry->old, word, 8);
        IN_ORDER();
        header->undo_count++;
    }
    IN_ORDER();
}

/* Saves up to ARENA_FREE_SAVES separate words without allocating. The log must be empty. */
ALWAYS_INLINE void arena_save_first(struct arena *arena, void *const *words, size_t count)
{
    struct arena_header *header = arena_header(arena);
    struct undo *log = arena_at(arena, header->undo);
    if (!arena->logged)
        return;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        log[i].offset = (uint64_t)((char *)words[i] - arena->base);
        __builtin_memcpy(&log[i].old, words[i], 8);
    }
    IN_ORDER();
    header->undo_count = count;
    IN_ORDER();
}

ALWAYS_INLINE void arena_set(struct arena *arena, uint64_t *word, uint64_t value)
{
    arena_save(arena, word, sizeof *word);
    *word = value;
}

static inline void arena_commit(struct arena *arena)
{
    IN_ORDER();
    arena_header(arena)->undo_count = 0;
}

/* A growing array. Growth is logged, but the caller must log changes to `count` and to the items. */
struct vector {
    ref items;
    uint32_t capacity;
    uint64_t count;
};

void vector_grow(struct arena *arena, struct vector *vector, size_t capacity, size_t item_size);

static inline void *vector_reserve(struct arena *arena, struct vector *vector, size_t capacity, size_t item_size)
{
    if (UNLIKELY(capacity > vector->capacity))
        vector_grow(arena, vector, capacity, item_size);
    return arena_at(arena, vector->items);
}

/* Adds an item without logging it, and returns its address. */
static inline void *vector_push(struct arena *arena, struct vector *vector, size_t item_size)
{
    char *items = vector_reserve(arena, vector, vector->count + 1, item_size);
    return items + item_size * vector->count++;
}

#define VECTOR_ITEMS(arena, vector, type) ((type *)arena_at(arena, (vector)->items))
#define VECTOR_PUSH(arena, vector, type) ((type *)vector_push(arena, vector, sizeof(type)))
