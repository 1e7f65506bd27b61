/* Memory for everything Rondo builds: one address range that grows in place and is freed as a whole.
 *
 * Structures inside an arena name each other by `ref`, an offset, so an arena that is a mapped file can be read by
 * another process. Such an arena also keeps an undo log: save a word before changing it, commit when the structure is
 * whole again, and arena_rollback() repairs an image that was stopped at any instruction in between.
 *
 * Allocation never returns NULL. It jumps to the nearest ARENA_TRY, as does arena_fail() for damaged input. */
#pragma once

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For the few instructions of a predicted call, which the compiler stops inlining in a file of hundreds of stubs. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Keeps the compiler from moving stores across it. A stopped process needs no more: its stores all land. */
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
    ref root;  /* where a reader of the image starts */
    ref label; /* what its owner has to say about it */
};

struct arena {
    char *base;
    size_t used, mapped, reserved;
    size_t limit; /* on `used`, for work on input that is not trusted; 0 if there is none */
    bool logged;
    bool is_placed; /* by address_space.h, so only `mapped` of the `reserved` bytes are its own */
    /* If not NULL, it may map a file over the new bytes from `mapped` to `size`. */
    void (*extend)(struct arena *arena, size_t size);
    void *owner;
    void *scratch;
    jmp_buf *escape;
    const char *error;
};

/* The causes of a failure to allocate. */
extern const char ARENA_NO_MEMORY[], ARENA_AT_LIMIT[];

/* `if (!ARENA_TRY(arena, jump))` is taken after a failure, with the cause in arena->error. */
#define ARENA_TRY(arena, jump) ((arena)->escape = &(jump), _setjmp(jump) == 0)

bool arena_open(struct arena *arena, bool logged);
void arena_close(struct arena *arena);
/* An unlogged arena for a short job. Fresh pages cost more than most merges, so a small one's are kept for the next
 * borrower until arenas_let_go(). */
bool arena_borrow(struct arena *arena);
void arena_give_back(struct arena *arena);
void arenas_let_go(void);
/* Forgets every allocation of an unlogged arena and keeps the pages. */
void arena_reset(struct arena *arena);
/* Sets arena->error and jumps to the latest ARENA_TRY. The second form formats its message in the arena. */
_Noreturn void arena_fail(struct arena *arena, const char *error);
__attribute__((format(printf, 2, 3))) _Noreturn void arena_fail_format(struct arena *arena, const char *format, ...);
/* Fails the arena with the message that the trace is damaged. */
_Noreturn void arena_fail_damaged(struct arena *arena);

/* Makes sure that `size` more bytes can be allocated without failing. */
bool arena_ensure(struct arena *arena, size_t size);
/* Zeroed memory for `count` items. */
void *arena_array(struct arena *arena, size_t count, size_t size);
/* Adds to the latest allocation, whose size is a multiple of eight. */
void arena_lengthen(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_string(struct arena *arena, const void *text, size_t length);
/* ARENA_SCRATCH_BYTES that stay valid until the next user of the scratch. */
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

/* Logs the words at `object`, which is aligned to eight bytes, so that they may change. */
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

/* The same for up to ARENA_FREE_SAVES separate words, at the start of a transaction. */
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

/* A growing array. Growth is logged; the caller logs `count` and the items where they matter. */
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

/* Adds an item without logging it, and returns its place. */
static inline void *vector_push(struct arena *arena, struct vector *vector, size_t item_size)
{
    char *items = vector_reserve(arena, vector, vector->count + 1, item_size);
    return items + item_size * vector->count++;
}

#define VECTOR_ITEMS(arena, vector, type) ((type *)arena_at(arena, (vector)->items))
#define VECTOR_PUSH(arena, vector, type) ((type *)vector_push(arena, vector, sizeof(type)))
