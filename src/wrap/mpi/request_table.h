/* Tables of the pending MPI requests and matched messages. Each is in the table of the thread that made it, so a
 * table's lock is contended only when one thread completes another's request.
 *
 * Each call site draws slots from its own pool, so that slots do not depend on the order of completion. A request is
 * found by its *home*, the address at which the program keeps the handle. Only when that fails, as for a handle that
 * was copied, are the requests indexed by handle. MPICH gives the same handle to all requests that are complete from
 * the start. Those are told apart by their home, and failing that by age. */
#pragma once

#include "base/hash_table.h"
#include "wrap/core/shared_tables.h"
#include "wrap/core/thread.h"
#include "wrap/core/tracer.h"
#include "wrap/mpi/handles.h"

enum { REQUEST_HOMES = 512, POLLED_LISTS = 16 };

struct posting {
    bool receives, persistent;
    int source, tag;
    int64_t bytes;
};

/* A request's status as a trace stores it. */
struct outcome {
    int source, tag;
    int64_t bytes;
};

/* What may have happened to a request since it was started. */
enum { REQUEST_CANCELLED = 1, REQUEST_PEEKED = 2 };

struct request {
    uint64_t key;
    const void *home; /* NULL once the request is freed */
    int64_t slot;
    const struct thread *mover; /* the thread that last filled, started or completed the slot */
    int64_t turn;               /* how often that has been done */
    struct posting posting;
    bool active;
    atomic_uchar events; /* of the two above */
    bool taken;          /* a running call may free it */
    bool is_indexed;
    uint32_t number; /* in its pool */
    struct request_pool *pool;
    struct request_table *table;
    struct request *older, *newer; /* a ring of those with the same handle, or of those that are not indexed */
    struct outcome peeked;
};

struct request_pool {
    const struct request_table *table; /* its thread gets another if MPI comes to allow threads */
    struct slots numbers;
    struct vector requests; /* pointers, by their number */
    int64_t next_slot, end_slot;
};

/* The requests that a call was given, as they were before it overwrote their handles. */
struct request_list {
    int64_t count; /* -1 if there is no array */
    const MPI_Request *handles;
    MPI_Request *given;
    struct request **requests;
    int64_t *codes;
    int64_t *turns;    /* 0 unless another thread moved the request last */
    MPI_Status *spare; /* for a caller that ignores the statuses */
    bool receives, is_from_other_thread;
    bool is_taken; /* its requests are marked as taken */
    /* The list can serve the thread's next call as well, until the table's `changes` differ from these. */
    const struct thread *thread;
    uint64_t changes;
    uint64_t serial; /* is new whenever the contents are */
    size_t room;
};

struct request_table {
    struct shared shared;
    uint64_t changes, serials; /* counted only while there is one table */
    struct request unindexed;  /* the head of their ring */
    struct table oldest;       /* by handle */
    struct table homes;        /* by address, for those that share a handle */
    const struct thread *thread;
    struct request_table *next;
    /* One for each depth, since a callback may complete requests inside a call that does. */
    struct request_list lists[CALL_DEPTHS];
    struct request_list polled[POLLED_LISTS]; /* by address, for calls that are often given the same array again */
    struct request *by_home[REQUEST_HOMES];
};

/* This is the only table, unless several threads may be in MPI at once. */
extern struct request_table first_request_table __attribute__((visibility("hidden")));

struct request_table *request_table_of_thread(const struct thread *thread);

/* Returns NULL if memory ran out. */
ALWAYS_INLINE struct request_table *request_table_of(const struct call *call)
{
    return UNLIKELY(tracer.mpi_has_threads) ? request_table_of_thread(call->thread) : &first_request_table;
}

ALWAYS_INLINE void request_table_lock(struct request_table *table)
{
    if (UNLIKELY(tracer.mpi_has_threads))
        shared_lock(&table->shared);
}

ALWAYS_INLINE void request_table_unlock(struct request_table *table)
{
    shared_unlock(&table->shared);
}

/* Searches all tables but `own`. No lock may be held. If it finds the request, it returns with that table locked. */
struct request *request_tables_find(const struct request_table *own, uint64_t key, const void *home, bool take);

/* All that follows needs the table's lock. */

/* These return NULL if memory ran out. The second adds a request to the token's pool. */
void *request_table_allocate(struct request_table *table, size_t size);
struct request *request_table_grow_pool(struct request_table *table, struct token *token);
struct request *request_table_search(struct request_table *table, uint64_t key, const void *home, bool take);
void request_table_unindex(struct request *request);

ALWAYS_INLINE struct request **request_at_home(struct request_table *table, const void *home)
{
    return &table->by_home[(uintptr_t)home / sizeof(MPI_Request) % REQUEST_HOMES];
}

ALWAYS_INLINE void request_link_before(struct request *request, struct request *oldest)
{
    request->newer = oldest;
    request->older = oldest->older;
    request->older->newer = oldest->older = request;
}

ALWAYS_INLINE void request_unlink(const struct request *request)
{
    request->older->newer = request->newer;
    request->newer->older = request->older;
}

/* Returns NULL if memory ran out. */
ALWAYS_INLINE struct request *request_table_add(struct request_table *table, struct token *token, uint64_t key,
                                                const void *home)
{
    struct request_pool *pool = token->attachment;
    struct request *request;
    if (LIKELY(pool != NULL && pool->table == table && pool->numbers.free > 0)) {
        request = VECTOR_ITEMS(&table->shared.arena, &pool->requests, struct request *)[slots_reuse(&pool->numbers)];
    } else if ((request = request_table_grow_pool(table, token)) == NULL) {
        return NULL;
    }
    request->key = key;
    request->home = home;
    request_link_before(request, &table->unindexed);
    *request_at_home(table, home) = request;
    table->changes++;
    return request;
}

/* With `take`, other calls and other entries of the same array cannot take the same request. */
ALWAYS_INLINE struct request *request_table_find(struct request_table *table, uint64_t key, const void *home, bool take)
{
    struct request *request = *request_at_home(table, home);
    if (UNLIKELY(request == NULL || request->home != home || request->key != key || request->taken))
        return request_table_search(table, key, home, take);
    request->taken = take;
    return request;
}

ALWAYS_INLINE void request_table_remove(struct request *request)
{
    if (UNLIKELY(request->is_indexed))
        request_table_unindex(request);
    request_unlink(request);
    request->home = NULL;
    slots_return(&request->pool->numbers, request->number);
}
