#include "compress/times/file_times.h"

enum { FIRST_ROWS = 16, MOST_ROWS = 4096, FIRST_SETS = 2, GROWTH = 4 };

void row_hashes_add(struct arena *arena, struct row_hashes *hashes, uint64_t row, uint64_t hash)
{
    if (row == hashes->capacity && row < MOST_ROWS) {
        uint32_t capacity = row == 0 ? FIRST_ROWS : GROWTH * hashes->capacity;
        uint32_t *items = ARENA_NEW(arena, uint32_t, capacity);
        memcpy(items, arena_at(arena, hashes->items), row * sizeof *items);
        *hashes = (struct row_hashes){arena_ref(arena, items), capacity};
    }
    ((uint32_t *)arena_at(arena, hashes->items))[row & (hashes->capacity - 1)] = (uint32_t)(hash >> 32) | 1;
}

/* Returns the entry at which the search for a file starts. The search wraps around within that entry's set. */
static size_t home_of(const struct file_table *table, const struct file_time *calls)
{
    uint64_t key = (uint64_t)calls->tally << 32 | calls->file;
    return (key * HASH_MULTIPLIER >> 40) & (table->sets * FILE_TIME_WAYS - 1);
}

/* An entry counts as free until its last store. */
static void fill(struct file_time *entry, struct file_time calls)
{
    ref tally = calls.tally;
    calls.tally = entry->tally = 0;
    IN_ORDER();
    *entry = calls;
    IN_ORDER();
    entry->tally = tally;
}

static uint64_t weight_of(const struct file_time *entry)
{
    return entry->inherited + entry->total.sum;
}

static __attribute__((noinline)) void evict(struct file_time *set, struct file_time calls)
{
    struct file_time *least = set;
    for (struct file_time *entry = set + 1; entry < set + FILE_TIME_WAYS; entry++)
        least = weight_of(entry) < weight_of(least) ? entry : least;
    calls.inherited = larger(weight_of(least), 1);
    fill(least, calls);
}

bool file_table_add(const struct arena *arena, ref where, const struct file_time *calls)
{
    if (where == 0)
        return false;
    struct file_table *table = arena_at(arena, where);
    size_t home = home_of(table, calls);
    struct file_time *set = &table->entries[home - home % FILE_TIME_WAYS];
    for (size_t step = 0; step < FILE_TIME_WAYS; step++) {
        struct file_time *entry = &set[(home + step) % FILE_TIME_WAYS];
        if (entry->file == calls->file && entry->tally == calls->tally) {
            entry->total.count += calls->total.count;
            entry->total.sum += calls->total.sum;
            return true;
        }
        if (entry->tally == 0) {
            fill(entry, *calls);
            return true;
        }
    }
    if (table->sets < FILE_TIME_MOST_SETS)
        return false;
    table->has_evicted = true;
    evict(set, *calls);
    return true;
}

/* An entry's new home has the same low bits. So the entries of one set go to sets that get no others, and all fit. */
void file_table_grow(struct arena *arena, ref *where)
{
    const struct file_table *old = *where == 0 ? NULL : arena_at(arena, *where);
    uint32_t sets = old == NULL ? FIRST_SETS : GROWTH * old->sets;
    struct file_table *table =
        arena_array(arena, sizeof *table + (size_t)sets * FILE_TIME_WAYS * sizeof *table->entries, 1);
    table->sets = sets;
    for (size_t i = 0; old != NULL && i < (size_t)old->sets * FILE_TIME_WAYS; i++)
        if (old->entries[i].tally != 0)
            file_table_add(arena, arena_ref(arena, table), &old->entries[i]);
    IN_ORDER();
    *where = arena_ref(arena, table);
}
