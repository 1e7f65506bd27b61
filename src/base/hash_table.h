/* Hash functions, and a hash table in an arena that maps 64-bit keys to non-zero 64-bit values. A zeroed one is empty.
 *
 * To intern objects, use their hash as the key, and call table_next() while the entry found is a different object.
 * Tables are not logged, so a reader of an arena's image must not use them. */
#pragma once

#include "base/arena.h"

/* 2^64 divided by the golden ratio. Multiplying by it spreads a key over the high bits. */
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15U

struct table_entry {
    uint64_t key, value;
};

struct table {
    ref entries;
    uint32_t mask, count;
};

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a ^ a >> 31) * HASH_MULTIPLIER + b;
    mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U;
    return mixed ^ mixed >> 32;
}

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);

static inline uint32_t table_home(const struct table *table, uint64_t key)
{
    return (uint32_t)(key * HASH_MULTIPLIER >> 32) & table->mask;
}

/* Returns the key's value, or 0 if the key is absent. */
ALWAYS_INLINE uint64_t table_get(const struct arena *arena, const struct table *table, uint64_t key)
{
    if (table->entries == 0)
        return 0;
    const struct table_entry *entries = arena_at(arena, table->entries);
    uint32_t at = table_home(table, key);
    while (entries[at].key != key && entries[at].value != 0)
        at = (at + 1) & table->mask;
    return entries[at].value;
}

/* Returns the next key to try when `key` holds another object with the same hash. */
static inline uint64_t table_next(uint64_t key)
{
    return hash_pair(key, 1);
}

/* Makes room for `count` keys in all, which saves growing in steps. */
void table_reserve(struct arena *arena, struct table *table, size_t count);
/* Returns the most that the next few calls of table_put() allocate. */
static inline size_t table_bytes_to_grow(const struct table *table)
{
    return 4096 + 4 * sizeof(struct table_entry) * ((size_t)table->mask + 1);
}

void table_put(struct arena *arena, struct table *table, uint64_t key, uint64_t value);
/* Changes the value of a key that is present. Never allocates. */
void table_replace(struct arena *arena, struct table *table, uint64_t key, uint64_t value);
void table_remove(struct arena *arena, struct table *table, uint64_t key);
void table_clear(struct arena *arena, struct table *table);
