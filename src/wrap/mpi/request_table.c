#include "wrap/mpi/request_table.h"

struct pool {
    struct slots free;
    struct vector requests; /* refs, by their number in the pool */
};

struct request_table first_request_table;

static struct request_table *_Atomic tables = &first_request_table;
static _Atomic int64_t slot_count;

static struct request_table *open_table(const struct thread *thread)
{
    struct shared shared = {0};
    if (!shared_has_room(&shared))
        return NULL;
    struct request_table *table = ARENA_NEW(&shared.arena, struct request_table, 1);
    table->shared.arena = shared.arena;
    table->thread = thread;
    table->next = tables;
    while (!atomic_compare_exchange_weak(&tables, &table->next, table))
        continue;
    return table;
}

struct request_table *request_table_of_thread(const struct thread *thread)
{
    static __thread struct request_table *own __attribute__((tls_model("initial-exec")));
    if (LIKELY(own != NULL && own->thread == thread))
        return own;
    for (own = tables; own != NULL && own->thread != thread;)
        own = own->next;
    return own != NULL ? own : (own = open_table(thread));
}

void *request_table_scratch(struct request_table *table, uint32_t depth, size_t size)
{
    if (LIKELY(size <= table->scratch[depth].size))
        return table->scratch[depth].data;
    if (!shared_has_room(&table->shared) || !arena_ensure(&table->shared.arena, 2 * size))
        return NULL;
    table->scratch[depth].size = 2 * size;
    return table->scratch[depth].data = arena_array(&table->shared.arena, 2, size);
}

static struct request *request_at(const struct arena *arena, uint64_t where)
{
    return where == 0 ? NULL : arena_at(arena, (ref)where);
}

static struct request *take_from_pool(struct request_table *table, const struct token *token)
{
    struct arena *arena = &table->shared.arena;
    ref known = (ref)table_get(arena, &table->pools, (uintptr_t)token);
    struct pool *pool = known != 0 ? arena_at(arena, known) : ARENA_NEW(arena, struct pool, 1);
    if (known == 0)
        table_put(arena, &table->pools, (uintptr_t)token, arena_ref(arena, pool));
    uint32_t number = slots_take(arena, &pool->free);
    if (number == pool->requests.count) {
        struct request *request = ARENA_NEW(arena, struct request, 1);
        *request =
            (struct request){.slot = slot_count++, .table = table, .pool = arena_ref(arena, pool), .number = number};
        *VECTOR_PUSH(arena, &pool->requests, ref) = arena_ref(arena, request);
    }
    return arena_at(arena, VECTOR_ITEMS(arena, &pool->requests, ref)[number]);
}

struct request *request_table_add(struct request_table *table, const struct token *token, uint64_t key,
                                  const void *home)
{
    struct arena *arena = &table->shared.arena;
    if (!shared_has_room(&table->shared))
        return NULL;
    struct request *request = take_from_pool(table, token);
    request->key = key;
    request->home = home;
    request->taken = false;
    ref self = arena_ref(arena, request), first = (ref)table_get(arena, &table->oldest, key);
    if (first == 0) {
        request->older = request->newer = self;
        table_put(arena, &table->oldest, key, self);
        return request;
    }
    struct request *oldest = arena_at(arena, first), *newest = arena_at(arena, oldest->older);
    request->newer = first;
    request->older = oldest->older;
    newest->newer = oldest->older = self;
    table_put(arena, &table->homes, (uintptr_t)home, self);
    return request;
}

void request_table_remove(struct request *request)
{
    struct request_table *table = request->table;
    struct arena *arena = &table->shared.arena;
    ref self = arena_ref(arena, request);
    if (table->homes.count > 0 && table_get(arena, &table->homes, (uintptr_t)request->home) == self)
        table_remove(arena, &table->homes, (uintptr_t)request->home);
    if (request->newer == self) {
        table_remove(arena, &table->oldest, request->key);
    } else {
        ((struct request *)arena_at(arena, request->older))->newer = request->newer;
        ((struct request *)arena_at(arena, request->newer))->older = request->older;
        if (table_get(arena, &table->oldest, request->key) == self)
            table_replace(arena, &table->oldest, request->key, request->newer);
    }
    slots_return(arena, &((struct pool *)arena_at(arena, request->pool))->free, request->number);
}

static struct request *choose_in_ring(struct request_table *table, struct request *oldest, const void *home, bool take)
{
    struct arena *arena = &table->shared.arena;
    struct request *request = request_at(arena, table_get(arena, &table->homes, (uintptr_t)home));
    if (request != NULL && request->key == oldest->key && !request->taken)
        return request;
    for (request = oldest; request->taken && request->newer != arena_ref(arena, oldest);)
        request = arena_at(arena, request->newer);
    /* Rotating the ring puts the next oldest first, so that a long array is not searched again for each entry. */
    if (take)
        table_replace(arena, &table->oldest, oldest->key, request->newer);
    return request;
}

struct request *request_table_find(struct request_table *table, uint64_t key, const void *home, bool take)
{
    struct arena *arena = &table->shared.arena;
    struct request *request = request_at(arena, table_get(arena, &table->oldest, key));
    if (request != NULL && request->newer != arena_ref(arena, request))
        request = choose_in_ring(table, request, home, take);
    if (request == NULL || (take && request->taken))
        return NULL;
    request->taken |= take;
    return request;
}

struct request *request_tables_find(const struct request_table *own, uint64_t key, const void *home, bool take)
{
    for (struct request_table *table = tables; table != NULL; table = table->next) {
        if (table == own)
            continue;
        request_table_lock(table);
        struct request *request = request_table_find(table, key, home, take);
        if (request != NULL)
            return request;
        request_table_unlock(table);
    }
    return NULL;
}
