#include "wrap/process/file_conflicts.h"

#include "base/raw_syscalls.h"

#include <string.h>

static struct subject *find_subject(struct conflicts *table, uint64_t key)
{
    for (uint32_t step = 0; step < CONFLICT_SUBJECTS; step++) {
        struct subject *subject = &table->subjects[((key >> 32) + step) % CONFLICT_SUBJECTS];
        uint64_t held = subject->key;
        if (held == 0 && atomic_compare_exchange_strong(&subject->key, &held, key))
            return subject;
        if (held == key)
            return subject;
    }
    return NULL;
}

static struct dealings *add_entry(struct conflicts *table, struct subject *subject, uint64_t actor)
{
    uint32_t index = table->entry_count++;
    if (index >= CONFLICT_ENTRIES)
        return NULL;
    struct dealings *entry = &table->entries[index];
    entry->last[LAST_USE] = 0;
    entry->last[LAST_WRITE] = 0;
    entry->last[LAST_QUERY] = 0;
    entry->changes = 0;
    entry->high = 0;
    entry->low = INT64_MAX;
    entry->actor = actor;
    uint32_t first = subject->first;
    do
        entry->next = first;
    while (!atomic_compare_exchange_weak(&subject->first, &first, index + 1));
    return entry;
}

bool conflicts_meet(struct conflicts *table, uint64_t key, uint64_t actor, struct acquaintance *found)
{
    struct subject *subject = find_subject(table, key);
    struct dealings *entry, *own = NULL;
    if (subject == NULL)
        return false;
    FOR_EACH_DEALINGS(entry, table, subject)
    own = entry->actor == actor ? entry : own;
    if (own == NULL && (own = add_entry(table, subject, actor)) == NULL)
        return false;
    *found = (struct acquaintance){key, (uint32_t)(subject - table->subjects), (uint32_t)(own - table->entries), 0, -1};
    return true;
}

uint32_t conflicts_generation(struct conflicts *table)
{
    /* The pauses double, or thousands of waiting threads would starve the one that is emptying the table. */
    enum { ATTEMPTS = 13, PAUSE_MICROSECONDS = 50 };
    uint32_t generation = table->generation;
    for (int attempt = 0; generation % 2 != 0 && attempt < ATTEMPTS; attempt++) {
        system_pause(PAUSE_MICROSECONDS << attempt);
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
    enum { ACTORS = 64 };
    uint64_t latest[ACTORS] = {0};
    if (!atomic_compare_exchange_strong(&table->generation, &generation, generation + 1))
        return;
    for (const struct dealings *entry = table->entries; entry < table->entries + CONFLICT_ENTRIES; entry++) {
        uint64_t mark = entry->last[LAST_USE], *kept = &latest[mark_actor(mark) % ACTORS];
        if (mark_actor(*kept) != mark_actor(mark))
            visit(context, *kept);
        *kept = mark_actor(*kept) != mark_actor(mark) || mark > *kept ? mark : *kept;
    }
    for (size_t i = 0; i < ACTORS; i++)
        visit(context, latest[i]);
    for (struct subject *subject = table->subjects; subject < table->subjects + CONFLICT_SUBJECTS; subject++) {
        SET_RELAXED(subject->changed, 0);
        SET_RELAXED(subject->first, 0);
        SET_RELAXED(subject->changes, 0);
        SET_RELAXED(subject->version, 0);
        SET_RELAXED(subject->writers, 0);
        SET_RELEASED(subject->key, 0);
    }
    table->entry_count = 0;
    table->floor = floor;
    atomic_compare_exchange_strong(&table->generation, &(uint32_t){generation + 1}, generation + 2);
}
