#include "wrap/mpi/request_table.h"

struct pool {
    struct slots free;
    struct vector requests; /* refs, by their number in the pool */
};

struct ledger first_ledger;

static struct ledger *_Atomic ledgers = &first_ledger;
static _Atomic int64_t slot_count;

static struct ledger *open_ledger(const struct thread *thread)
{
    struct shared shared = {0};
    if (!shared_has_room(&shared))
        return NULL;
    struct ledger *ledger = ARENA_NEW(&shared.arena, struct ledger, 1);
    ledger->shared.arena = shared.arena;
    ledger->thread = thread;
    ledger->next = ledgers;
    while (!atomic_compare_exchange_weak(&ledgers, &ledger->next, ledger))
        continue;
    return ledger;
}

struct ledger *ledger_of_thread(const struct thread *thread)
{
    static __thread struct ledger *own __attribute__((tls_model("initial-exec")));
    if (LIKELY(own != NULL && own->thread == thread))
        return own;
    for (own = ledgers; own != NULL && own->thread != thread;)
        own = own->next;
    return own != NULL ? own : (own = open_ledger(thread));
}

void *ledger_scratch(struct ledger *ledger, uint32_t depth, size_t size)
{
    if (LIKELY(size <= ledger->scratch[depth].size))
        return ledger->scratch[depth].data;
    if (!shared_has_room(&ledger->shared) || !arena_ensure(&ledger->shared.arena, 2 * size))
        return NULL;
    ledger->scratch[depth].size = 2 * size;
    return ledger->scratch[depth].data = arena_array(&ledger->shared.arena, 2, size);
}

static struct request *request_at(const struct arena *arena, uint64_t where)
{
    return where == 0 ? NULL : arena_at(arena, (ref)where);
}

static struct request *take_from_pool(struct ledger *ledger, const struct token *token)
{
    struct arena *arena = &ledger->shared.arena;
    ref known = (ref)table_get(arena, &ledger->pools, (uintptr_t)token);
    struct pool *pool = known != 0 ? arena_at(arena, known) : ARENA_NEW(arena, struct pool, 1);
    if (known == 0)
        table_put(arena, &ledger->pools, (uintptr_t)token, arena_ref(arena, pool));
    uint32_t number = slots_take(arena, &pool->free);
    if (number == pool->requests.count) {
        struct request *request = ARENA_NEW(arena, struct request, 1);
        *request =
            (struct request){.slot = slot_count++, .ledger = ledger, .pool = arena_ref(arena, pool), .number = number};
        *VECTOR_PUSH(arena, &pool->requests, ref) = arena_ref(arena, request);
    }
    return arena_at(arena, VECTOR_ITEMS(arena, &pool->requests, ref)[number]);
}

struct request *ledger_add(struct ledger *ledger, const struct token *token, uint64_t key, const void *home)
{
    struct arena *arena = &ledger->shared.arena;
    if (!shared_has_room(&ledger->shared))
        return NULL;
    struct request *request = take_from_pool(ledger, token);
    request->key = key;
    request->home = home;
    request->taken = false;
    ref self = arena_ref(arena, request), first = (ref)table_get(arena, &ledger->oldest, key);
    if (first == 0) {
        request->older = request->newer = self;
        table_put(arena, &ledger->oldest, key, self);
        return request;
    }
    struct request *oldest = arena_at(arena, first), *newest = arena_at(arena, oldest->older);
    request->newer = first;
    request->older = oldest->older;
    newest->newer = oldest->older = self;
    table_put(arena, &ledger->homes, (uintptr_t)home, self);
    return request;
}

void ledger_remove(struct request *request)
{
    struct ledger *ledger = request->ledger;
    struct arena *arena = &ledger->shared.arena;
    ref self = arena_ref(arena, request);
    if (ledger->homes.count > 0 && table_get(arena, &ledger->homes, (uintptr_t)request->home) == self)
        table_remove(arena, &ledger->homes, (uintptr_t)request->home);
    if (request->newer == self) {
        table_remove(arena, &ledger->oldest, request->key);
    } else {
        ((struct request *)arena_at(arena, request->older))->newer = request->newer;
        ((struct request *)arena_at(arena, request->newer))->older = request->older;
        if (table_get(arena, &ledger->oldest, request->key) == self)
            table_replace(arena, &ledger->oldest, request->key, request->newer);
    }
    slots_return(arena, &((struct pool *)arena_at(arena, request->pool))->free, request->number);
}

static struct request *choose_in_ring(struct ledger *ledger, struct request *oldest, const void *home, bool take)
{
    struct arena *arena = &ledger->shared.arena;
    struct request *request = request_at(arena, table_get(arena, &ledger->homes, (uintptr_t)home));
    if (request != NULL && request->key == oldest->key && !request->taken)
        return request;
    for (request = oldest; request->taken && request->newer != arena_ref(arena, oldest);)
        request = arena_at(arena, request->newer);
    /* Rotating the ring puts the next oldest first, so that a long array is not searched again for each entry. */
    if (take)
        table_replace(arena, &ledger->oldest, oldest->key, request->newer);
    return request;
}

struct request *ledger_find(struct ledger *ledger, uint64_t key, const void *home, bool take)
{
    struct arena *arena = &ledger->shared.arena;
    struct request *request = request_at(arena, table_get(arena, &ledger->oldest, key));
    if (request != NULL && request->newer != arena_ref(arena, request))
        request = choose_in_ring(ledger, request, home, take);
    if (request == NULL || (take && request->taken))
        return NULL;
    request->taken |= take;
    return request;
}

struct request *ledgers_find(const struct ledger *own, uint64_t key, const void *home, bool take)
{
    for (struct ledger *ledger = ledgers; ledger != NULL; ledger = ledger->next) {
        if (ledger == own)
            continue;
        ledger_lock(ledger);
        struct request *request = ledger_find(ledger, key, home, take);
        if (request != NULL)
            return request;
        ledger_unlock(ledger);
    }
    return NULL;
}
