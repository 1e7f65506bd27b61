#include "model/events/numbering.h"

/* A small trace can hold any number of keys, such as a tag for each step. Those past the limit get no number. */
enum { MOST_KEYS = (1 << 21) - 2 };

/* The user of a key is this, or 1 + its only thread. */
static const uint64_t SEVERAL_THREADS = UINT64_MAX;

void numbering_restart(struct numbering *numbering)
{
    table_clear(numbering->arena, &numbering->counts);
    numbering->has_learnt = false;
    numbering->pass++;
}

int64_t numbering_peek(const struct numbering *numbering, uint64_t key, int thread, bool *is_certain)
{
    uint64_t count = table_get(numbering->arena, &numbering->counts, key);
    uint64_t user = table_get(numbering->arena, &numbering->users, key);
    bool is_past_limit =
        (count == 0 && numbering->counts.count >= MOST_KEYS) || (user == 0 && numbering->users.count >= MOST_KEYS);
    *is_certain &= !numbering->is_unreliable && !is_past_limit && (user == 0 || user == 1 + (uint64_t)thread);
    return (int64_t)count;
}

static void note_user(struct numbering *numbering, uint64_t key, int thread)
{
    uint64_t user = table_get(numbering->arena, &numbering->users, key);
    if (user == 0 && numbering->users.count < MOST_KEYS) {
        table_put(numbering->arena, &numbering->users, key, 1 + (uint64_t)thread);
    } else if (user != 0 && user != 1 + (uint64_t)thread && user != SEVERAL_THREADS) {
        table_replace(numbering->arena, &numbering->users, key, SEVERAL_THREADS);
        numbering->has_learnt = true;
    }
}

int64_t numbering_take(struct numbering *numbering, uint64_t key, int thread, bool *is_certain)
{
    if (numbering->has_threads)
        note_user(numbering, key, thread);
    int64_t count = numbering_peek(numbering, key, thread, is_certain);
    if (count > 0)
        table_replace(numbering->arena, &numbering->counts, key, (uint64_t)count + 1);
    else if (numbering->counts.count < MOST_KEYS)
        table_put(numbering->arena, &numbering->counts, key, 1);
    return count;
}

void numbering_mark(struct numbering *numbering, uint64_t key)
{
    if (numbering_is_marked(numbering, key))
        return;
    numbering->has_learnt = true;
    if (numbering->marks.count < MOST_KEYS)
        table_put(numbering->arena, &numbering->marks, key, true);
    else
        numbering->is_unreliable = true;
}
