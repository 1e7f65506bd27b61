#include "wrap/mpi/request_table.h"

struct request_table first_request_table = {
    .unindexed = {.older = &first_request_table.unindexed, .newer = &first_request_table.unindexed}};

static struct request_table *_Atomic tables = &first_request_table;
static _Atomic int64_t slot_count;

static struct request_table *open_table(const struct thread *thread)
{
    struct shared shared = {0};
    if (!shared_has_room(&shared))
        return NULL;
    struct request_table *table = ARENA_NEW(&shared.arena, struct request_table, 1);
    table->shared.arena = shared.arena;
    table->unindexed.older = table->unindexed.newer = &table->unindexed;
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

void *request_table_allocate(struct request_table *table, size_t size)
{
    return shared_has_room(&table->shared) && arena_ensure(&table->shared.arena, size)
               ? arena_array(&table->shared.arena, 1, size)
               : NULL;
}

/* A large pool that cannot go on with the next slot sets aside as many as it has, so its slots are mostly consecutive.
 */
static int64_t take_slot(struct request_pool *pool)
{
    enum { LARGE = 8 };
    if (pool->next_slot == pool->end_slot) {
        int64_t size = slot_count == pool->end_slot || pool->requests.count < LARGE ? 1 : (int64_t)pool->requests.count;
        pool->next_slot = atomic_fetch_add(&slot_count, size);
        pool->end_slot = pool->next_slot + size;
    }
    return pool->next_slot++;
}

struct request *request_table_grow_pool(struct request_table *table, struct token *token)
{
    struct arena *arena = &table->shared.arena;
    if (!shared_has_room(&table->shared))
        return NULL;
    struct request_pool *pool = token->attachment;
    if (pool == NULL || pool->table != table) {
        token->attachment = pool = ARENA_NEW(arena, struct request_pool, 1);
        pool->table = table;
    }
    struct request *request = ARENA_NEW(arena, struct request, 1);
    *request = (struct request){
        .slot = take_slot(pool), .table = table, .pool = pool, .number = slots_take(arena, &pool->numbers)};
    return *VECTOR_PUSH(arena, &pool->requests, struct request *) = request;
}

static struct request *request_in(const struct request_table *table, const struct table *index, uint64_t key)
{
    return (struct request *)table_get(&table->shared.arena, index, key);
}

static void add_to_index(struct request_table *table, struct request *request)
{
    struct request *oldest = request_in(table, &table->oldest, request->key);
    request_unlink(request);
    request->is_indexed = true;
    request->older = request->newer = request;
    if (oldest == NULL) {
        table_put(&table->shared.arena, &table->oldest, request->key, (uintptr_t)request);
        return;
    }
    request_link_before(request, oldest);
    table_put(&table->shared.arena, &table->homes, (uintptr_t)request->home, (uintptr_t)request);
}

void request_table_unindex(struct request *request)
{
    struct request_table *table = request->table;
    struct arena *arena = &table->shared.arena;
    request->is_indexed = false;
    if (table->homes.count > 0 && request_in(table, &table->homes, (uintptr_t)request->home) == request)
        table_remove(arena, &table->homes, (uintptr_t)request->home);
    if (request->newer == request)
        table_remove(arena, &table->oldest, request->key);
    else if (request_in(table, &table->oldest, request->key) == request)
        table_replace(arena, &table->oldest, request->key, (uintptr_t)request->newer);
}

static struct request *choose_in_ring(struct request_table *table, struct request *oldest, const void *home, bool take)
{
    struct request *request = request_in(table, &table->homes, (uintptr_t)home);
    if (request != NULL && request->key == oldest->key && !request->taken)
        return request;
    for (request = oldest; request->taken && request->newer != oldest;)
        request = request->newer;
    /* Rotating the ring puts the next oldest first, so that a long array is not searched again for each entry. */
    if (take)
        table_replace(&table->shared.arena, &table->oldest, oldest->key, (uintptr_t)request->newer);
    return request;
}

struct request *request_table_search(struct request_table *table, uint64_t key, const void *home, bool take)
{
    while (table->unindexed.newer != &table->unindexed && shared_has_room(&table->shared))
        add_to_index(table, table->unindexed.newer);
    struct request *request = request_in(table, &table->oldest, key);
    if (request != NULL && request->newer != request)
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
