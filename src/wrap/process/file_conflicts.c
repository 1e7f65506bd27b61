#include "wrap/process/file_conflicts.h"

#include "base/raw_syscalls.h"

#include <string.h>

static struct resource *find_resource(struct conflicts *table, uint64_t key)
{
    for (uint32_t step = 0; step < CONFLICT_RESOURCES; step++) {
        struct resource *resource = &table->resources[((key >> 32) + step) % CONFLICT_RESOURCES];
        uint64_t held = resource->key;
        if (held == 0 && atomic_compare_exchange_strong(&resource->key, &held, key))
            return resource;
        if (held == key)
            return resource;
    }
    return NULL;
}

static struct access_record *add_entry(struct conflicts *table, struct resource *resource, uint64_t stream_id)
{
    uint32_t index = table->entry_count++;
    if (index >= CONFLICT_ENTRIES)
        return NULL;
    struct access_record *entry = &table->entries[index];
    entry->last[LAST_USE] = 0;
    entry->last[LAST_WRITE] = 0;
    entry->last[LAST_QUERY] = 0;
    entry->changes = 0;
    entry->high = 0;
    entry->low = INT64_MAX;
    entry->stream_id = stream_id;
    uint32_t first = resource->first;
    do
        entry->next = first;
    while (!atomic_compare_exchange_weak(&resource->first, &first, index + 1));
    return entry;
}

bool conflicts_locate(struct conflicts *table, uint64_t key, uint64_t stream_id, struct record_location *found)
{
    struct resource *resource = find_resource(table, key);
    struct access_record *entry, *own = NULL;
    if (resource == NULL)
        return false;
    FOR_EACH_ACCESS_RECORD(entry, table, resource)
    own = entry->stream_id == stream_id ? entry : own;
    if (own == NULL && (own = add_entry(table, resource, stream_id)) == NULL)
        return false;
    *found =
        (struct record_location){key, (uint32_t)(resource - table->resources), (uint32_t)(own - table->entries), 0, -1};
    return true;
}

uint32_t conflicts_generation(struct conflicts *table)
{
    /* The pauses double, or thousands of waiting threads would starve the one that is emptying the table. */
    enum { ATTEMPTS = 13, PAUSE_MICROSECONDS = 50 };
    uint32_t generation = table->generation;
    for (int attempt = 0; generation % 2 != 0 && attempt < ATTEMPTS; attempt++) {
        raw_usleep(PAUSE_MICROSECONDS << attempt);
        generation = table->generation;
    }
    /* The stream that was emptying the table may have been killed. */
    if (generation % 2 != 0)
        atomic_compare_exchange_strong(&table->generation, &generation, generation + 1);
    return table->generation & ~1U;
}

void conflicts_empty(struct conflicts *table, uint32_t generation, uint64_t floor, void (*visit)(void *, uint64_t),
                     void *context)
{
    enum { STREAMS = 64 };
    uint64_t latest[STREAMS] = {0};
    if (!atomic_compare_exchange_strong(&table->generation, &generation, generation + 1))
        return;
    for (const struct access_record *entry = table->entries; entry < table->entries + CONFLICT_ENTRIES; entry++) {
        uint64_t mark = entry->last[LAST_USE], *kept = &latest[mark_stream(mark) % STREAMS];
        if (mark_stream(*kept) != mark_stream(mark))
            visit(context, *kept);
        *kept = mark_stream(*kept) != mark_stream(mark) || mark > *kept ? mark : *kept;
    }
    for (size_t i = 0; i < STREAMS; i++)
        visit(context, latest[i]);
    for (struct resource *resource = table->resources; resource < table->resources + CONFLICT_RESOURCES; resource++) {
        SET_RELAXED(resource->changed, 0);
        SET_RELAXED(resource->first, 0);
        SET_RELAXED(resource->changes, 0);
        SET_RELAXED(resource->version, 0);
        SET_RELAXED(resource->writers, 0);
        SET_RELEASED(resource->key, 0);
    }
    table->entry_count = 0;
    table->floor = floor;
    atomic_compare_exchange_strong(&table->generation, &(uint32_t){generation + 1}, generation + 2);
}
