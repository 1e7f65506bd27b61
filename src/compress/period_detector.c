#include "compress/period_detector.h"

#include "base/hash_table.h"

#include <string.h>

enum { USES_TRIED = 6 };

/* A gram is a run of keys. Long grams are nearly all distinct, so one is indexed only if its hash & sieve is 0. */
static const struct {
    uint32_t length, sieve;
} GRAMS[] = {{4, 0}, {16, 3}, {64, 7}, {1024, 63}};

/* Entry n describes the first n keys. */
struct entry {
    uint64_t prefix, power;
    uint32_t tag, previous;
};

/* Where a key or gram with this tag last ended. Tags are never zero; those of keys are odd. */
struct slot {
    uint32_t tag, end;
};

static uint64_t range_hash(const struct entry *entries, size_t first, size_t end)
{
    return entries[end].prefix - entries[first].prefix * entries[end - first].power;
}

ALWAYS_INLINE bool is_square(const struct entry *entries, size_t end, size_t earlier)
{
    size_t period = end - earlier;
    return earlier < end && earlier >= period &&
           range_hash(entries, earlier, end) == range_hash(entries, earlier - period, earlier);
}

static uint32_t exchange(const struct arena *arena, struct period_detector *detector, uint32_t tag, size_t end)
{
    struct slot *slots = arena_at(arena, detector->slots);
    uint32_t at = tag >> 2 & detector->slot_mask;
    while (slots[at].tag != tag && slots[at].tag != 0)
        at = (at + 1) & detector->slot_mask;
    uint32_t before = slots[at].end;
    detector->slots_used += slots[at].tag == 0;
    slots[at] = (struct slot){tag, (uint32_t)end};
    return before;
}

/* Returns the period, if it `searches` for one. */
ALWAYS_INLINE size_t index_top(const struct arena *arena, struct period_detector *detector, size_t end, bool searches)
{
    struct entry *entries = VECTOR_ITEMS(arena, &detector->entries, struct entry);
    size_t earlier = entries[end].previous = exchange(arena, detector, entries[end].tag, end), period = 0;
    if (earlier == 0)
        return 0;
    for (int tried = 0; searches && tried < USES_TRIED && 2 * earlier >= end && period == 0; tried++) {
        period = is_square(entries, end, earlier) ? end - earlier : 0;
        earlier = entries[earlier].previous;
    }
    for (size_t g = 0; g < COUNT_OF(GRAMS) && GRAMS[g].length <= end; g++) {
        uint64_t hash = hash_pair(range_hash(entries, end - GRAMS[g].length, end), g);
        if ((hash >> 32 & GRAMS[g].sieve) != 0)
            continue;
        earlier = exchange(arena, detector, ((uint32_t)hash & ~1U) | 2U, end);
        if (searches && period == 0 && is_square(entries, end, earlier))
            period = end - earlier;
    }
    return period;
}

static bool is_crowded(const struct period_detector *detector, uint32_t eighths)
{
    return detector->slots_used + COUNT_OF(GRAMS) + 1 > (size_t)detector->slot_mask / 8 * eighths;
}

/* Popped keys leave their slots behind. Reindexing drops them, and doubles the table if that frees too little. */
static void reindex(struct arena *arena, struct period_detector *detector)
{
    size_t keys = detector->entries.count - 1, size = detector->slots == 0 ? 0 : (size_t)detector->slot_mask + 1;
    for (bool grow = size < 2 * keys + 32;; grow = true) {
        if (grow) {
            size = size == 0 ? 32 : size * 2;
            detector->slots = arena_ref(arena, ARENA_NEW(arena, struct slot, size));
            detector->slot_mask = (uint32_t)(size - 1);
        } else {
            memset(arena_at(arena, detector->slots), 0, size * sizeof(struct slot));
        }
        detector->slots_used = 0;
        for (size_t end = 1; end <= keys && !is_crowded(detector, 3); end++)
            index_top(arena, detector, end, false);
        if (!is_crowded(detector, 3))
            return;
    }
}

size_t period_detector_push(struct arena *arena, struct period_detector *detector, uint64_t key)
{
    if (detector->entries.count == 0)
        *VECTOR_PUSH(arena, &detector->entries, struct entry) = (struct entry){.power = 1};
    if (is_crowded(detector, 5))
        reindex(arena, detector);
    struct entry *top = VECTOR_PUSH(arena, &detector->entries, struct entry);
    *top =
        (struct entry){top[-1].prefix * HASH_MULTIPLIER + key, top[-1].power * HASH_MULTIPLIER, (uint32_t)key | 1U, 0};
    return index_top(arena, detector, detector->entries.count - 1, true);
}

void period_detector_truncate(struct arena *arena, struct period_detector *detector, size_t count)
{
    if (count == 0 && detector->entries.count > detector->slot_mask / 64 && detector->slots != 0) {
        memset(arena_at(arena, detector->slots), 0, ((size_t)detector->slot_mask + 1) * sizeof(struct slot));
        detector->slots_used = 0;
        detector->entries.count = 1;
    }
    const struct entry *entries = VECTOR_ITEMS(arena, &detector->entries, struct entry);
    while (detector->entries.count > count + 1) {
        const struct entry *top = &entries[--detector->entries.count];
        exchange(arena, detector, top->tag, top->previous);
    }
}

uint64_t period_detector_hash(const struct arena *arena, const struct period_detector *detector, size_t first,
                              size_t end)
{
    return range_hash(VECTOR_ITEMS(arena, &detector->entries, struct entry), first, end);
}
