#include "base/hash_table.h"

#include <string.h>

/* Inlined, so that the traced program needs no further library. The analyser misreads its null checks. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    return XXH64(size == 0 ? "" : data, size, seed);
}

static struct table_entry *find(const struct arena *arena, const struct table *table, uint64_t key)
{
    struct table_entry *entries = arena_at(arena, table->entries);
    uint32_t at = table_home(table, key);
    while (entries[at].value != 0 && entries[at].key != key)
        at = (at + 1) & table->mask;
    return &entries[at];
}

void table_reserve(struct arena *arena, struct table *table, size_t count)
{
    size_t old_size = table->entries == 0 ? 0 : (size_t)table->mask + 1, size = old_size == 0 ? 8 : old_size;
    while (count > (size - 1) / 2)
        size *= 2;
    if (size == old_size)
        return;
    const struct table_entry *old = arena_at(arena, table->entries);
    /* A fresh page that is read first and written later costs two page faults. */
    table->entries = arena_ref(arena, memset(ARENA_NEW(arena, struct table_entry, size), 0, size * sizeof *old));
    table->mask = (uint32_t)(size - 1);
    for (size_t i = 0; i < old_size; i++)
        if (old[i].value != 0)
            *find(arena, table, old[i].key) = old[i];
}

void table_put(struct arena *arena, struct table *table, uint64_t key, uint64_t value)
{
    if (table->count >= table->mask / 2)
        table_reserve(arena, table, (size_t)table->count + 1);
    struct table_entry *entry = find(arena, table, key);
    table->count += entry->value == 0;
    *entry = (struct table_entry){key, value};
}

void table_replace(struct arena *arena, struct table *table, uint64_t key, uint64_t value)
{
    find(arena, table, key)->value = value;
}

void table_remove(struct arena *arena, struct table *table, uint64_t key)
{
    if (table_get(arena, table, key) == 0)
        return;
    struct table_entry *entries = arena_at(arena, table->entries);
    uint32_t hole = (uint32_t)(find(arena, table, key) - entries);
    for (uint32_t at = (hole + 1) & table->mask; entries[at].value != 0; at = (at + 1) & table->mask) {
        uint32_t displacement = (at - table_home(table, entries[at].key)) & table->mask;
        if (displacement >= ((at - hole) & table->mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole] = (struct table_entry){0, 0};
    table->count--;
}

void table_clear(struct arena *arena, struct table *table)
{
    if (table->entries != 0)
        memset(arena_at(arena, table->entries), 0, ((size_t)table->mask + 1) * sizeof(struct table_entry));
    table->count = 0;
}
