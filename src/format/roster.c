#include "format/roster.h"

#include "compress/sort.h"

struct roster_entry roster_entry_of(const struct arena *image, struct journal_process process)
{
    const struct stream_state *state = journal_state(image);
    return (struct roster_entry){process, state->thread, state->order.calls, .actor = state->order.actor};
}

static int by_process(const void *left, const void *right)
{
    const struct roster_entry *a = left, *b = right;
    int order = compare_numbers(a->process.number, b->process.number);
    order = order != 0 ? order : compare_numbers(a->child, b->child);
    return order != 0 ? order : compare_numbers(a->process.stretch, b->process.stretch);
}

/* The sort is stable, so a thread's streams stay in the order of their stretches. */
static int by_place_in_trace(const void *left, const void *right)
{
    const struct roster_entry *a = left, *b = right;
    int order = compare_numbers(a->first_actor, b->first_actor);
    order = order != 0 ? order : compare_numbers(a->process.number, b->process.number);
    order = order != 0 ? order : compare_numbers(a->child, b->child);
    return order != 0 ? order : compare_numbers(a->thread, b->thread);
}

static struct roster_entry *entry_at(void *items, size_t index, size_t size)
{
    return (void *)((char *)items + index * size);
}

void roster_sort(struct arena *arena, void *items, size_t count, size_t size, bool is_tree)
{
    sort_items(arena, items, count, size, by_process);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t number = entry_at(items, first, size)->process.number, first_actor = UINT64_MAX;
        for (; end < count && entry_at(items, end, size)->process.number == number; end++)
            if (is_tree && entry_at(items, end, size)->calls > 0)
                first_actor = smaller(first_actor, entry_at(items, end, size)->actor);
        for (size_t i = first; i < end; i++) {
            entry_at(items, i, size)->latest = entry_at(items, end - 1, size)->process;
            entry_at(items, i, size)->first_actor = first_actor;
        }
    }
    sort_items(arena, items, count, size, by_place_in_trace);
}
