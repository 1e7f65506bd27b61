#include "format/spool/journal_order.h"

#include "base/sort.h"

struct journal_key journal_key_of(const struct arena *image, struct journal_process process)
{
    const struct stream_state *state = journal_state(image);
    return (struct journal_key){process, state->thread, state->order.calls, .stream_id = state->order.stream_id};
}

static int by_process(const void *left, const void *right)
{
    const struct journal_key *a = left, *b = right;
    int order = compare_numbers(a->process.number, b->process.number);
    order = order != 0 ? order : compare_numbers(a->child, b->child);
    return order != 0 ? order : compare_numbers(a->process.stretch, b->process.stretch);
}

/* The sort is stable, so a thread's streams stay in the order of their stretches. */
static int by_place_in_trace(const void *left, const void *right)
{
    const struct journal_key *a = left, *b = right;
    int order = compare_numbers(a->first_id, b->first_id);
    order = order != 0 ? order : compare_numbers(a->process.number, b->process.number);
    order = order != 0 ? order : compare_numbers(a->child, b->child);
    return order != 0 ? order : compare_numbers(a->thread, b->thread);
}

static struct journal_key *entry_at(void *items, size_t index, size_t size)
{
    return (void *)((char *)items + index * size);
}

void journal_keys_sort(struct arena *arena, void *items, size_t count, size_t size, bool is_tree)
{
    sort_items(arena, items, count, size, by_process);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t number = entry_at(items, first, size)->process.number, first_id = UINT64_MAX;
        for (; end < count && entry_at(items, end, size)->process.number == number; end++)
            if (is_tree && entry_at(items, end, size)->calls > 0)
                first_id = smaller(first_id, entry_at(items, end, size)->stream_id);
        for (size_t i = first; i < end; i++) {
            entry_at(items, i, size)->latest = entry_at(items, end - 1, size)->process;
            entry_at(items, i, size)->first_id = first_id;
        }
    }
    sort_items(arena, items, count, size, by_place_in_trace);
}
